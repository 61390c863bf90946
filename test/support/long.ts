/** `npm run test:long` also repeats journeys on a second engine, from a second source, or at full size. */
export const LONG = Boolean(process.env.TFMUX_LONG);
