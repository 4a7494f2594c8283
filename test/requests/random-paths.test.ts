/** Holds what the build says of a request's paths against runs of the generated code. */
import { expect, test } from 'vitest';
import { bodiesOf, stepsIn, stepsOf } from '../../compiler/model/walk.js';
import { isConcurrentLoop, joinOf, referencesOf } from '../../compiler/steps/lookup.js';
import { answering } from '../../runtime/internal/requests.js';
import { toYaml } from '../edits/build.js';
import { Tally } from '../edits/tally.js';
import { Random } from '../simulation/random.js';
import { compiled, started } from './compiled.js';
import { randomPaths } from './random-paths.js';

const [first = 0, count = 60] = process.env.WFC_PATH_SEEDS?.split('+').map(Number) ?? [];

function subjectOf(text) {
  const { workflow, flow, code } = compiled(text);
  const steps = [...stepsOf(workflow)];
  const idsOf = (some) => [...some].map(({ id }) => id);
  const all = idsOf(steps);
  const waits = idsOf(steps.filter((step) => referencesOf(step).events?.some(({ value }) => value === 'R')));
  const table = { steps: all.filter((id) => !waits.includes(id)), afterOtherErrors: all, shared: all };
  // For each block, the steps of each of its branches. Two iterations have the same.
  const blocks = steps.flatMap((step) => {
    const branches = bodiesOf(step).map((list) => idsOf(stepsIn([list])));
    return joinOf(step) ? [branches] : isConcurrentLoop(step) ? [[...branches, ...branches]] : [];
  });
  return {
    code,
    lenient: { ...code, requests: answering({ R: table }) },
    waits,
    needless: idsOf(flow.needless.keys()),
    refused: idsOf(steps.filter((step) => referencesOf(step).events?.some((token) => flow.unanswered.has(token)))),
    areSideBySide: (one, other) =>
      blocks.some(([a, b]) => (a.includes(one) && b.includes(other)) || (b.includes(one) && a.includes(other))),
  };
}

function historyOf(workflow, seed, isCalm) {
  const random = new Random(seed);
  const { history, apply: give } = started(workflow, seed, { decidePatch: () => random.chance(0.5) });
  const isPending = ({ type }) => type === 'ActivityScheduled' || type === 'TimerStarted';
  let pending = history.filter(isPending);
  const apply = (input) => pending.push(...give(input).filter(isPending));
  for (let turn = 0; turn < 40 && !/^Workflow(?!Started)/.test(history.at(-1).type); turn++) {
    const next = random.chance(0.55) && random.pick(pending);
    pending = pending.filter((other) => other !== next);
    if (!next) {
      const name = random.pick(['R', 'R', 'E', 'Flip']);
      apply({
        type: 'EventRaised',
        name,
        data: null,
        raisedAt: 0,
        ...(name === 'R' && { request: { id: `r${turn}` } }),
      });
    } else if (next.type === 'TimerStarted') apply({ type: 'TimerFired', key: next.key });
    else {
      const failure = { type: 'ActivityFailed', error: { name: 'Error', message: 'down' } };
      const outcome = isCalm || random.chance(0.7) ? { type: 'ActivityCompleted', output: null } : failure;
      apply({ ...outcome, key: next.key, attempt: next.attempt });
    }
  }
  return history;
}

/** The replies that had a request to answer, each with its taking and the waits for another on the way. */
function repliesIn(history, waits) {
  return history.flatMap(({ type, request, step }, index) => {
    if (type !== 'RequestAnswered' || !request) return [];
    const at = history.findIndex((event) => event.type === 'EventTaken' && event.request === request);
    const between = history.slice(at + 1, index);
    const isWait = (event) => waits.includes(event.step) && /^(WaitStarted|EventTaken)$/.test(event.type);
    return { request, step, taken: history[at], laterWaits: between.filter(isWait) };
  });
}

test('no request fails that had a reply to come, and none that is accepted goes without', { timeout: 900_000 }, () => {
  const seen = new Tally();
  for (let seed = first; seed < first + count; seed++) {
    const isCalm = seed % 3 === 0;
    const text = toYaml(randomPaths(new Random(seed), isCalm));
    const { code, lenient, waits, needless, refused, areSideBySide } = subjectOf(text);
    const isRefused = refused.length > 0;
    for (let run = 0; run < 12; run++) {
      const where = `run ${run} of seed ${seed}:\n${text}`;
      const [history, unhindered] = [code, lenient].map((workflow) => historyOf(workflow, `${seed} ${run}`, isCalm));
      const ids = (events, type) => events.flatMap((event) => (event.type === type && event.request) || []);
      const answered = ids(history, 'RequestAnswered');
      for (const { step, taken, laterWaits } of repliesIn(history, waits)) {
        if (refused.includes(taken.step)) continue;
        // What the author's variables hold by now is the payload of a later request that the same line of steps took.
        const isInLine = (later) => !areSideBySide(later.step, taken.step) && !areSideBySide(later.step, step);
        const overtaking = laterWaits.filter(
          (later) => (later.request || later.step === taken.step) && isInLine(later),
        );
        expect(overtaking, where).toEqual([]);
      }
      for (const { request, step, laterWaits } of repliesIn(unhindered, waits)) {
        if (laterWaits.length > 0) continue;
        expect(answered, where).toContain(request);
        expect(needless, where).not.toContain(step);
        seen.add('answered');
      }
      if (ids(history, 'RequestFailed').length > ids(unhindered, 'RequestFailed').length) seen.add('failed at once');
      if (!isCalm || history.at(-1).type !== 'WorkflowCompleted') continue;
      const lost = ids(history, 'EventTaken').filter((request) => !answered.includes(request));
      if (!isRefused) expect(lost, where).toEqual([]);
      if (isRefused ? lost.length > 0 : answered.length > 0)
        seen.add(isRefused ? 'rightly refused' : 'rightly accepted');
    }
  }
  expect([...seen.keys()].sort()).toEqual(['answered', 'failed at once', 'rightly accepted', 'rightly refused']);
});
