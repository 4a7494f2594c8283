/** Whether `value` is a whole number of `unit`s, with both read as the decimals that JSON writes for them. */
export function isMultipleOf(value: number, unit: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(unit)) return value % unit === 0;
  const [dividend, divisor] = [decimalOf(value), decimalOf(unit)];
  const shift = dividend.exponent - divisor.exponent;
  const scale = 10n ** BigInt(Math.abs(shift));
  return (shift < 0 ? dividend.digits % (divisor.digits * scale) : (dividend.digits * scale) % divisor.digits) === 0n;
}

function decimalOf(value: number): { digits: bigint; exponent: number } {
  const [mantissa = '', exponent = '0'] = String(value).split('e');
  const [whole = '', fraction = ''] = mantissa.split('.');
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}
