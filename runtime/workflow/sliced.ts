/** Long work that yields now and then, so that whoever drives it can let other work run. */
export type Sliced<Result> = Generator<void, Result, void>;

export function runToEnd<Result>(work: Sliced<Result>): Result {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
  }
}
