/**
 * The URL of the module that calls this. Generated code cannot use `import.meta.url`, which does not compile in a
 * CommonJS project.
 */
export function callerUrl(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 2;
    Error.prepareStackTrace = (_error, [, caller]) => caller?.getFileName();
    const file = String(new Error().stack);
    return file.startsWith('file:') ? file : process.getBuiltinModule('node:url').pathToFileURL(file).href;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
