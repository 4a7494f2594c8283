/** Raised whenever generated code and the runtime come to need something else of each other. */
export const outputFormat = 3;

/** Generated code calls this as it loads, with the format in which it was written. */
export function requireFormat(format: number): void {
  if (format === outputFormat) return;
  throw new Error(
    `The generated code has format ${format}, and this wfc runs format ${outputFormat}. ` +
      'Run `wfc build` with the wfc that is installed.',
  );
}
