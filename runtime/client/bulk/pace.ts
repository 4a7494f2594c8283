import { parseDuration } from '../../data/duration.js';
import { InvalidData } from '../../data/errors.js';

/** How many a second, from a number or a text such as `600/m`. */
export function checkRate(rate: unknown): number {
  if (rate === undefined) return Number.POSITIVE_INFINITY;
  const [, count, span = 's'] = (typeof rate === 'string' && /^\s*([\d.]+)\s*(?:\/\s*(\S+)\s*)?$/.exec(rate)) || [];
  const millis = parseDuration(/^\d/.test(span) ? span : `1${span}`) || Number.NaN;
  const perSecond = typeof rate === 'number' ? rate : (Number(count) * 1000) / millis;
  if (perSecond >= 1 / 86_400) return perSecond;
  throw new InvalidData('rate must be how many a second, or be like "20/s" or "600/m", and at least one a day');
}

/** Spreads calls evenly. Time that was lost is not made up for, since a burst is what a rate is to prevent. */
export class Pace {
  private nextAt = 0;

  constructor(private readonly perSecond: number) {}

  /** Those of a tenth of a second go together. */
  get groupSize(): number {
    return Math.max(1, Math.floor(this.perSecond / 10));
  }

  /** Resolves when `count` more calls may begin, or when the signal aborts. */
  async admit(count: number, signal: AbortSignal): Promise<void> {
    while (!signal.aborted && performance.now() < this.nextAt) await sleep(this.nextAt - performance.now(), signal);
    this.nextAt = performance.now() + (count * 1000) / this.perSecond;
  }
}

function sleep(millis: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.ceil(millis));
    signal.addEventListener('abort', wake);
  });
}
