// Numbers as text, rounded as Python rounds them, so that a page and the terminal agree.

/** An exact half goes to the even neighbour, where `toFixed` alone would go up. */
export function fixed(value, digits) {
  const isHalf = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  return (isHalf ? (2 * Math.round((value * 10 ** digits) / 2)) / 10 ** digits : value).toFixed(digits);
}

export const whole = (value) => Number(fixed(value, 0)).toLocaleString("en");
