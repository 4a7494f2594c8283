import type { Answer, RecordedEvent, Stamped } from '../../core/history.js';
import { firstKeyOf, type RetryPlan, type StandingLoop } from '../../core/retry-plan.js';
import { OrderWriter } from './order-writer.js';
import type { Recording } from './recording.js';
import { Work } from './work.js';

/** By key, the `seq` of each answer that stands. */
type Results = ReadonlyMap<string, number>;

/** Works out from a replay of the whole of `history` how `retry()` is to go on. */
export function planOf(recording: Recording, history: readonly RecordedEvent[], fromStart: boolean): RetryPlan {
  const { run, wentBack } = recording;
  const work = new Work(recording, history);
  let seq = fromStart ? 1 : work.redone.turningPoint.turn;
  for (const { turn } of work.steps.values()) seq = Math.min(seq, turn);
  const results = unreachedResults(work);
  const writer = new OrderWriter(work, seq, results);
  const unread = run.inbox.unread(Number.POSITIVE_INFINITY).filter(({ request }) => request);
  return {
    seq,
    order: writer.order,
    renewed: [...work.renewed],
    results: [...results],
    inputs: inputsOf(recording, results),
    loops: loopsOf(work, results),
    attempts: attemptsOf(work, seq),
    taken: [...takenEvents(history)].filter(([key]) => writer.has(key)),
    resumed: [...new Set([...(run.rerun?.resumed ?? []), ...cutShort(work), ...work.failedKeys])],
    unmade: [...writer.unmade],
    timers: wentBack?.timers ?? [],
    times: timesOf(work, results),
    skipped: run.patches.skipped,
    dropped: [...(run.rerun?.dropped ?? []), ...eventsOfFrom(work)],
    ...(wentBack && { unread: unread.map((event) => event.seq) }),
  };
}

/** What stood at an earlier retry, and has not been reached since, still does, unless `from` passes a loop around it. */
function unreachedResults(work: Work): Map<string, number> {
  const { run } = work.recording;
  const passedLoops = [...(run.rerun?.loops.values() ?? [])].filter(([key]) => work.steps.has(key));
  const passed = new Set(passedLoops.flatMap(([, , keys]) => keys));
  const results = new Map<string, number>();
  for (const [key, answer] of run.kept) {
    if (work.answers.has(key) || work.steps.has(key)) continue;
    if (passed.has(key)) work.renew(firstKeyOf(key));
    else results.set(key, (answer as Stamped<Answer>).seq);
  }
  return results;
}

function inputsOf({ run, requests }: Recording, results: Results): RetryPlan['inputs'] {
  return [...results.keys()].flatMap((key): RetryPlan['inputs'] => {
    const checksum = requests.get(key)?.checksum ?? run.rerun?.inputOf(key);
    return checksum === undefined ? [] : [[key, checksum]];
  });
}

function takenEvents(history: readonly RecordedEvent[]): Map<string, number> {
  const taken = new Map<string, number>();
  for (const event of history) if (event.type === 'EventTaken') taken.set(event.key, event.event);
  return taken;
}

/** The keys of the steps that the end has cancelled. */
function cutShort({ recording, redone }: Work): string[] {
  const { time } = redone.turningPoint;
  return recording.happenings.flatMap((each) => (each.kind === 'cancelled' && each.time > time ? each.step : []));
}

/** A step that the end cut short starts again, with the time of the retry. */
function timesOf(work: Work, results: Results): RetryPlan['times'] {
  const { run, times, guards, requests } = work.recording;
  const standing = new Map([...(run.rerun?.times ?? []), ...times]);
  for (const key of cutShort(work)) standing.delete(key);
  for (const [key, guard] of guards) if (work.redone.includes(guard)) standing.delete(key);
  const isOver = (key: string): boolean => !requests.has(key) || results.has(key);
  return [...standing].filter(([key, at]) => !Number.isNaN(at) && !work.steps.has(key) && isOver(key));
}

function loopsOf({ recording, answers }: Work, results: Results): RetryPlan['loops'] {
  const { run, steps, requests } = recording;
  const unreached = ([key, items, keys]: StandingLoop): [string, readonly number[], string[]] => [
    key,
    items,
    keys.filter((each) => results.has(each) && !answers.has(each)),
  ];
  const loops = new Map([...(run.rerun?.loops ?? [])].map(([key, loop]) => [key, unreached(loop)]));
  for (const step of new Map(steps.map((each) => [each.key, each])).values()) {
    if (!results.has(step.key) || !requests.has(step.key)) continue;
    for (let { scope } = step; scope; scope = scope.outer) {
      if (!scope.items) continue;
      const keys = loops.get(scope.key)?.[2] ?? [];
      keys.push(step.key);
      loops.set(scope.key, [scope.key, scope.items, keys]);
    }
  }
  return [...loops.values()].filter(([, , keys]) => keys.length > 0);
}

/** They follow one another as they did, and none counts against the policy. */
function attemptsOf(work: Work, seq: number): RetryPlan['attempts'] {
  const { attempts, run } = work.recording;
  const standing = new Map([...(run.rerun?.attempts ?? [])].filter(([name]) => !attempts.has(name)));
  for (const [name, attempt] of attempts) {
    const { last, turn } = attempt;
    const isFailure = last?.origin !== undefined && work.redone.failures.has(last.origin);
    if (turn >= seq && !isFailure && !work.isPassed(attempt)) standing.set(name, last ? 'fail' : 'retry');
  }
  return [...standing];
}

/** To go back to a wait is to wait for another event. */
function eventsOfFrom(work: Work): number[] {
  const keys = new Set([...work.steps.values()].flatMap((step) => (work.isFrom(step) ? step.key : [])));
  return work.history.flatMap((event) => (event.type === 'EventTaken' && keys.has(event.key) ? event.event : []));
}
