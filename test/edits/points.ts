import { isFinal } from '../../runtime/data/status.js';
import { Random } from '../simulation/random.js';
import type { Build } from './build.js';
import type { Future } from './future.js';
import { inOrder, randomRequests, withCancel } from './requests.js';
import { randomTalk } from './talking.js';
import type { Trace } from './trace.js';
import { randomInput } from './values.js';
import { Violation } from './violation.js';
import { type Parked, World } from './world.js';

/** A moment at which an edit is deployed. */
export interface Point {
  readonly parked: Parked;
  readonly poke: boolean;
  /** By run id, how many edits had been deployed when it had its last turn. None, for a run that is not here. */
  readonly lastTurns: ReadonlyMap<string, number>;
  /** What follows with no edit. The first trial works it out. */
  control?: Future;
}

/** Runs the program on a random input, and gives its start and three later points, one of them near its end. */
export async function pointsOf(build: Build, name: string, trace: Trace | undefined): Promise<Point[]> {
  const random = new Random(name);
  const input = randomInput(random);
  const talk = build.definitions.workflows.Main.requests ? randomTalk(new Random(`${name} talk`)) : [];
  let requests = inOrder([...randomRequests(random), ...talk]);
  let played = await play(await World.start(name, build, input, requests), build);
  if (random.chance(0.5) && played.passed.length > 0) {
    // Just after something has happened, so that a short clean-up is as likely to be met as a long sleep.
    requests = withCancel(requests, random.pick(played.passed).time + 1, random);
    played = await play(await World.start(name, build, input, requests), build);
  }
  trace?.(`Run ${name}: ${JSON.stringify({ input, requests })}`);

  const { start, world, passed } = played;
  const [fault] = [...world.faults, ...[...world.stalls.values()].map(({ error }) => error?.message)];
  if (fault) throw new Violation('programs build and run', fault);
  const later = passed.length > 0 ? [random.pick(passed.slice(-3)), random.pick(passed), random.pick(passed)] : [];
  return [start, ...new Set(later)].map((parked) => pointAt(parked, new Map(), random));
}

export function pointAt(parked: Parked, lastTurns: Point['lastTurns'], random: Random): Point {
  return { parked, lastTurns, poke: random.chance(0.75) };
}

export function canGoOn({ database, requests }: Parked): boolean {
  const willRetry = requests.some((request) => 'action' in request && request.action === 'retry');
  return [...database.byId.values()].some(({ row }) => !isFinal(row.status) || (row.status === 'Failed' && willRetry));
}

async function play(start: Parked, build: Build) {
  const world = new World(start, build);
  const passed: Parked[] = [];
  await world.deploy(false);
  do passed.push(world.park());
  while (await world.advance());
  return { start, world, passed: passed.filter(canGoOn) };
}
