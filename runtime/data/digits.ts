/** Digits that read as a postcode or a telephone number, and not as an amount. */
export function suggestsText(digits: string): boolean {
  return /^[-+]?0\d|^\+\d{5}/.test(digits);
}
