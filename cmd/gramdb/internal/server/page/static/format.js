// Numbers as people read them. The API gives null for an infinite value.

const grouped = new Intl.NumberFormat("en");

/** @param {number} n */
export const whole = (n) => grouped.format(n);

/**
 * @param {number | null} n
 * @param {number} [digits] that are significant
 */
export function decimal(n, digits = 3) {
  if (n === null) return "∞";
  if (n !== 0 && (Math.abs(n) < 1e-4 || Math.abs(n) >= 1e15)) return n.toExponential(digits - 1);
  return Number.isInteger(n) || Math.abs(n) >= 10 ** (digits - 1) ? whole(Math.round(n)) : n.toPrecision(digits);
}

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share === 0 || share > 0.9995 ? 0 : 1)}%`;
}

/** @param {number | null} bits */
export const surprisal = (bits) => (bits === null ? "∞" : bits.toFixed(1));

/**
 * Returns the class that colours a surprisal. The scale is fixed, so that models compare.
 * @param {number | null} bits
 */
export const heat = (bits) => `heat${[2, 4, 7, 10, 14].filter((step) => bits === null || bits >= step).length}`;

/**
 * @param {number} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
