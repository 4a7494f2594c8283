/** Milliseconds since 1970, and alarms on them. */
export interface Clock {
  now(): number;
  /** Calls back once the time has come, never at once. Gives a function that calls it off. */
  at(time: number, callback: () => void): () => void;
}

/** Beyond this, `setTimeout` fires at once. */
const longestTimeout = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(time, callback) {
    const arm = (): NodeJS.Timeout => setTimeout(ring, Math.min(Math.max(time - Date.now(), 0), longestTimeout));
    let timer = arm();
    function ring(): void {
      if (Date.now() >= time) callback();
      else timer = arm();
    }
    return () => clearTimeout(timer);
  },
};
