/** Runs a function after this turn of the event loop. It is taken at load, so that a test's fake timers stop no call. */
export const defer: (work: () => void) => unknown = globalThis.setImmediate ?? setTimeout;
