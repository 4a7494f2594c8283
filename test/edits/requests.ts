import type { Random } from '../simulation/random.js';
import { type Request, startTime } from './world.js';

/** What callers do over the first half minute. */
export function randomRequests(random: Random): Request[] {
  const time = (latest = 15_000) => startTime + random.between(1, latest);
  const events = Array.from({ length: random.between(2, 7) }, (): Request => {
    const event = random.weighted({ Go: 4, Add: 4, Stop: 1, Idle: 1 });
    const data = event === 'Stop' ? null : { tag: `e${random.between(0, 9)}`, n: random.between(0, 2) };
    return { at: time(), event, data };
  });
  const pause = time(8000);
  const controls: Request[] = [];
  if (random.chance(0.2)) controls.push({ at: pause, action: 'suspend' }, { at: pause + 3000, action: 'resume' });
  if (random.chance(0.6)) controls.push({ at: time(), action: 'retry' }, { at: startTime + 30_000, action: 'retry' });
  return inOrder([...events, ...controls]);
}

export function withCancel(requests: readonly Request[], at: number, random: Random): Request[] {
  return inOrder([...requests, { at, action: random.chance(0.95) ? 'cancel' : 'terminate' }]);
}

export function inOrder(requests: Request[]): Request[] {
  return requests.sort((one, other) => one.at - other.at);
}
