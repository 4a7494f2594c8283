/** Validators and `addCalendar` know nothing of the turn that calls them, so the core says here whose rules hold. */
let isFormat1 = false;

/** Whether values are judged as in format 1, whose recorded turns must decide again what they decided then. */
export function judgesAsFormat1(): boolean {
  return isFormat1;
}

/** `work` must be synchronous. */
export function judging<T>(asFormat1: boolean, work: () => T): T {
  const outer = isFormat1;
  isFormat1 = asFormat1;
  try {
    return work();
  } finally {
    isFormat1 = outer;
  }
}
