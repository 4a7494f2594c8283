import { provideRequire } from './provide-require.js';
import { missingDriver } from './require-driver.js';

type Load<Driver> = (explain: (error: unknown) => unknown) => Driver;

/** Runs the `load` of one of the CommonJS files here. A driver that is installed but broken keeps its own error. */
export function loadDriver<Driver>(engine: string, name: string, load: Load<Driver>, install = name): Driver {
  provideRequire();
  return load((error) => {
    const isMissing = String(Object(error).message).startsWith(`Cannot find module '${name}'`);
    return isMissing ? missingDriver(engine, name, [install], error) : error;
  });
}
