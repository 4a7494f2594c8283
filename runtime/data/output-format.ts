/** Raised whenever generated code comes to need something that older runtimes lack. Older formats go on running. */
export const outputFormat = 1;

/** Generated code calls this as it loads, with the format in which it was written. */
export function requireFormat(format: number): void {
  if (format <= outputFormat) return;
  throw new Error(
    `The generated code has format ${format}, and this wfc runs formats up to ${outputFormat}. ` +
      'Upgrade the wfc package, or run `wfc build` with the one that is installed.',
  );
}
