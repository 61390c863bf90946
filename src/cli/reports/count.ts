/** A number with its noun, such as "1 unit" or "2 units". */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
