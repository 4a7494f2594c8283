/** Measures durations, and sets timers. */
export interface Clock {
  /** Whole milliseconds, which never go back. It is not a time of day: only differences on one clock mean anything. */
  now(): number;
  /** Calls back once `now()` has reached the time, never at once. Gives a function that cancels the timer. */
  at(time: number, callback: () => void): () => void;
}

/** Beyond this, `setTimeout` fires at once. */
const longestTimeout = 2 ** 31 - 1;

const now = (): number => Math.floor(performance.now());

/** Monotonic, so that setting the machine's date neither holds back a timer nor fires it. */
export const systemClock: Clock = {
  now,
  at(time, callback) {
    const set = (): NodeJS.Timeout => setTimeout(fire, Math.min(Math.max(time - now(), 0), longestTimeout));
    let timer = set();
    function fire(): void {
      if (now() >= time) callback();
      else timer = set();
    }
    return () => clearTimeout(timer);
  },
};
