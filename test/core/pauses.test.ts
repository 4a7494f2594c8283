import { describe, expect, it } from 'vitest';
import { isInput } from '../../runtime/core/turns.js';
import { defaultLimits, resolveLimits } from '../../runtime/data/limits.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { resumeInSteps } from '../../runtime/workflow/resume.js';
import { build } from '../edits/build.js';
import { deploy, together } from '../edits/deployments.js';
import { randomDefinitions } from '../edits/generator.js';
import { acceptedEdits } from '../edits/kinds/accepted.js';
import { Tally } from '../edits/tally.js';
import { randomInput } from '../edits/values.js';
import { Random } from '../simulation/random.js';
import { Driver, started, work, workflowOf } from './driver.js';

const limits = resolveLimits({ steps: 150, loopIterations: 30 });
const width = 2000;
const items = Array.from({ length: width }, (_, index) => index);
const error = { name: 'ActivityFailed', message: 'down', data: null };
const count = (events, type) => events.filter((event) => event.type === type).length;

describe('a wide fan-out', () => {
  let unwound = 0;
  const fanOut = workflowOf(function* ($) {
    yield* $.step('each').forEach(items, 'all', function* (item) {
      try {
        yield* $.step('work').call(work, item);
      } finally {
        unwound++;
      }
    });
  });

  it('starts a few branches in each turn, and takes no other input meanwhile', () => {
    const driver = new Driver(fanOut, { mostDecisions: 100 });
    const turns = driver.finish(started(), 0, () => {
      expect(() => driver.give({ type: 'CancelRequested' })).toThrow('A paused run cannot take CancelRequested');
    });
    expect(turns.map((events) => count(events, 'ActivityScheduled'))).toEqual(Array(20).fill(100));
    expect(driver.give({ type: 'Continued' })).toEqual([]);
  });

  it.each([
    ['a cancel', { type: 'CancelRequested' }, 'WorkflowCancelled'],
    ['a failure', { type: 'ActivityFailed', key: 'work[7]', attempt: 1, error }, 'WorkflowFailed'],
  ])('is stopped and unwound a few branches at a time by %s', (_, input, ending) => {
    const driver = new Driver(fanOut, { mostDecisions: 100 });
    driver.finish(started());
    unwound = 0;
    const unwoundBy = [0];
    const turns = driver.finish(input, 0, () => unwoundBy.push(unwound));
    unwoundBy.push(unwound);
    expect(Math.max(...turns.map((events) => count(events, 'ActivityAbandoned')))).toBe(100);
    expect(Math.max(...unwoundBy.slice(1).map((total, index) => total - unwoundBy[index]))).toBe(101);
    expect([unwound, driver.history.at(-1).type]).toEqual([width, ending]);
  });

  it('is asked for again a few calls at a time after retry()', () => {
    const driver = new Driver(fanOut, { mostDecisions: 100 });
    driver.finish(started());
    driver.finish({ type: 'ActivityFailed', key: 'work[7]', attempt: 1, error });
    driver.replay();
    const turns = driver.finish({ type: 'Retried' });
    expect(turns.map((events) => count(events, 'ActivityScheduled'))).toEqual(Array(20).fill(100));
    expect(driver.replay().runningActivities()).toHaveLength(width);
  });

  it.each([undefined, 100])('is replayed in slices, when mostDecisions was %s', (mostDecisions) => {
    const driver = new Driver(fanOut, { mostDecisions });
    driver.finish(started());
    for (const item of items) driver.give({ type: 'ActivityCompleted', key: `work[${item}]`, attempt: 1, output: 0 });
    const stored = { workflow: 'W', version: 1, history: driver.history.slice(0, -2) };
    expect([...resumeInSteps([fanOut], stored, defaultLimits)].length).toBeGreaterThanOrEqual(11);
  });
});

it('pauses a loop of sleeps that are due', () => {
  const spin = workflowOf(function* ($) {
    for (const _ of $.step('each').each(items)) yield* $.step('nap').sleep('0s');
  });
  expect(new Driver(spin, { mostDecisions: 500 }).finish(started())).toHaveLength(5);
});

/** What follows from the seed and the decisions alone, so that two runs that decide the same get the same inputs. */
function play(workflow, seed, mostDecisions, restartChance = 0.25) {
  const [random, restarts] = [new Random(seed), new Random(`${seed} ${mostDecisions}`)];
  const driver = new Driver(workflow, { mostDecisions }, limits);
  const restart = () => {
    if (!restarts.chance(restartChance)) return;
    const before = [driver.execution.isPaused, driver.execution.snapshot()];
    // Under another fingerprint, the replay verifies the code. That refuses a repeated undo whose input draws.
    if (restarts.chance(0.3) && !driver.history.some(({ retry }) => retry === 'undos'))
      driver.workflow = { ...workflow, fingerprint: String(driver.history.length).padEnd(16, 'x') };
    driver.options = { mostDecisions: mostDecisions && restarts.pick([mostDecisions, 2]) };
    driver.replay();
    expect([driver.execution.isPaused, driver.execution.snapshot()]).toEqual(before);
  };
  const open = new Map();
  const answerTo = ({ type, key, attempt, detach }) => {
    const fails = random.chance(0.25);
    const output = { id: key, n: random.between(0, 2) };
    if (type === 'SendScheduled') return fails ? { type: 'SendFailed', key, error } : { type: 'EventSent', key };
    if (type === 'ActivityScheduled') {
      return fails
        ? { type: 'ActivityFailed', key, attempt, error }
        : { type: 'ActivityCompleted', key, attempt, output };
    }
    if (fails) return { type: 'ChildFailed', key, error };
    return detach ? { type: 'ChildDetached', key } : { type: 'ChildCompleted', key, output };
  };

  const transcript = [];
  let now = 0;
  let input = started({ workflow: 'Main', input: randomInput(random) });
  for (let turn = 0; turn < 60; turn++) {
    const events = driver.finish(input, now, restart).flat();
    const decisions = events.filter(
      (event) => !isInput(event) && !/Paused|StageSet|DefinitionChanged|Recorded|ErrorRaised/.test(event.type),
    );
    transcript.push(
      decisions.map(({ seq, event, events, retry, ...rest }) => ({ ...rest, repeats: retry?.repeat ?? retry })),
      driver.execution.snapshot(),
    );
    for (const event of events) if (event.type.endsWith('Scheduled')) open.set(event.key, event);
    const ending = decisions.find(({ type }) => type.startsWith('Workflow'));
    if (ending && !ending.retry) break;
    if (ending) {
      driver.replay();
      open.clear();
      input = { type: 'Retried' };
      continue;
    }
    restart();
    const { awaiting } = driver.execution;
    const timer = driver.execution.nextTimer();
    const choice = awaiting
      ? 'answer'
      : random.weighted({ answer: open.size > 0 ? 20 : 0, timer: timer ? 8 : 0, event: 5, cancel: 0.5 });
    now = choice === 'timer' ? Math.max(now, timer.until) : now + 10;
    if (choice === 'answer') {
      const key = awaiting ?? random.pick([...open.keys()]);
      input = answerTo(open.get(key));
      open.delete(key);
    } else if (choice === 'timer') input = { type: 'TimerFired', key: timer.key };
    else if (choice === 'cancel') input = { type: 'CancelRequested' };
    else
      input = { type: 'EventRaised', name: random.pick(['Go', 'Add']), data: { tag: 'e', n: turn % 3 }, raisedAt: now };
  }
  return { transcript, history: driver.history };
}

const programs = Number(process.env.WFC_PAUSE_PROGRAMS ?? 6);

it('decides the same in random programs, wherever they pause and are replayed', {
  timeout: programs * 5000,
}, async () => {
  const seen = [];
  for (let seed = 0; seed < programs; seed++) {
    const { program } = await build(randomDefinitions(new Random(seed)), {});
    const main = program.workflows.find(({ signature }) => signature.name === 'Main');
    for (let run = 0; run < 4; run++) {
      const { transcript } = play(main, `${seed} ${run}`, undefined);
      for (const mostDecisions of [1, 3]) {
        const paused = play(main, `${seed} ${run}`, mostDecisions);
        expect(paused.transcript, `program ${seed}, run ${run}, at most ${mostDecisions}`).toEqual(transcript);
        seen.push(...paused.history.filter(isInput).map(({ type }, index, all) => `${all[index - 1]?.type} ${type}`));
      }
    }
  }
  const wanted = ['WorkflowStarted Continued', 'CancelRequested Continued', 'Continued Retried', 'Retried Continued'];
  expect(seen).toEqual(expect.arrayContaining(wanted));
});

it('replays each pause under an accepted edit to the same place', { timeout: programs * 5000 }, async () => {
  const mainOf = ({ program }) => program.workflows.find(({ signature }) => signature.name === 'Main');
  let compared = 0;
  for (let seed = 0; seed < programs / 2; seed++) {
    const random = new Random(seed);
    const definitions = randomDefinitions(random);
    const first = await build(definitions, {});
    const kind = Object.keys(acceptedEdits)
      .filter(() => random.chance(0.3))
      .join(together);
    const project = { definitions, frozen: first.release() };
    const edit = await deploy(project, { kind, route: 'released', name: 'edit' }, random, new Tally());
    if (edit?.route !== 'released') continue;
    const { history } = play(mainOf(first), `${seed}`, 1, 0);
    for (const { seq } of history.filter(({ type }) => type === 'Paused')) {
      const [before, after] = [first, edit.build].map((each) => {
        const execution = Execution.replay(mainOf(each), history.slice(0, seq), limits);
        return [execution.isPaused, execution.snapshot().waitingFor];
      });
      expect(after, `program ${seed}, event ${seq}`).toEqual(before);
      compared++;
    }
  }
  expect(compared).toBeGreaterThan(0);
});
