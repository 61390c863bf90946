import fc from "fast-check";

// Property tests are reproducible and quick. `npm run fuzz` raises the runs; the seed can be changed too.
fc.configureGlobal({
  seed: Number(process.env.TFMUX_FUZZ_SEED ?? 1),
  numRuns: Number(process.env.TFMUX_FUZZ_RUNS ?? 200),
});
