/** Holds what the build says of a request's paths against runs of the generated code. */
import { expect, test } from 'vitest';
import { checkProject } from '../../compiler/check/index.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { emit } from '../../compiler/emit/emit.js';
import { nodeModuleForm } from '../../compiler/emit/module-form.js';
import { bodiesOf, stepsIn, stepsOf } from '../../compiler/model/walk.js';
import { parseProject } from '../../compiler/parse/index.js';
import { requestFlowsOf } from '../../compiler/requests/flow.js';
import { isConcurrentLoop, joinOf, referencesOf } from '../../compiler/steps/lookup.js';
import { resolveLimits } from '../../runtime/data/limits.js';
import { answering } from '../../runtime/internal/requests.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { loader, toYaml } from '../edits/build.js';
import { Tally } from '../edits/tally.js';
import { Random } from '../simulation/random.js';
import { sourcesOf } from '../support/build.js';
import { randomPaths } from './random-paths.js';

const [first = 0, count = 60] = process.env.WFC_PATH_SEEDS?.split('+').map(Number) ?? [];
const limits = resolveLimits({});

/** The code is emitted even where the build would refuse a path. */
function subjectOf(text) {
  const { project, problems } = checkProject(parseProject(sourcesOf({ 'w.yaml': text })));
  const codes = problems.filter(({ severity }) => severity === 'error').map(({ code }) => code);
  expect(
    codes.filter((code) => !/^(missing|needless)-reply$/.test(code)),
    text,
  ).toEqual([]);
  const [workflow] = project.current.workflows;
  const [flow] = requestFlowsOf({ workflow, declarations: declarationsOf(project.current) }).values();
  const files = emit(project, 'definitions', new Map()).files();
  const { program } = loader(new Map(files.map((file) => [file.path, file.textIn(nodeModuleForm)])))('program.ts');
  const steps = [...stepsOf(workflow)];
  const waits = steps.filter((step) => referencesOf(step).events?.some(({ value }) => value === 'R'));
  const idsOf = (some) => [...some].map(({ id }) => id);
  // One of these may happen to answer what a sibling took, which the build does not let anyone rely on.
  const inBranches = [...stepsIn(steps.filter((step) => joinOf(step) || isConcurrentLoop(step)).flatMap(bodiesOf))];
  const [code] = program.workflows;
  return {
    code,
    lenient: { ...code, requests: answering({ R: idsOf(steps.filter((step) => !waits.includes(step))) }) },
    waits: idsOf(waits),
    needless: idsOf([...flow.needless.keys()].filter((step) => !inBranches.includes(step))),
    isRefused: flow.unanswered.size > 0,
  };
}

function historyOf(workflow, seed, isCalm) {
  const random = new Random(seed);
  const execution = new Execution(workflow, limits, { decidePatch: () => random.chance(0.5) });
  const history = [];
  let pending = [];
  const apply = (input) => {
    const { events } = execution.apply(input, { seq: history.length + 1, at: history.length });
    history.push(...events);
    pending.push(...events.filter(({ type }) => type === 'ActivityScheduled' || type === 'TimerStarted'));
  };
  apply({ type: 'WorkflowStarted', workflow: 'W', version: 1, instanceId: 'w', runId: seed, input: null });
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

/** The replies that had a request to answer, with no other wait for one on the way. */
function repliesIn(history, waits) {
  return history.filter(({ type, request }, index) => {
    if (type !== 'RequestAnswered' || !request) return false;
    const taken = history.findIndex((event) => event.type === 'EventTaken' && event.request === request);
    const isWait = (event) => waits.includes(event.step) && /^(WaitStarted|EventTaken)$/.test(event.type);
    return !history.slice(taken + 1, index).some(isWait);
  });
}

test('no request fails that had a reply to come, and none that is accepted goes without', { timeout: 900_000 }, () => {
  const seen = new Tally();
  for (let seed = first; seed < first + count; seed++) {
    const isCalm = seed % 3 === 0;
    const text = toYaml(randomPaths(new Random(seed), isCalm));
    const { code, lenient, waits, needless, isRefused } = subjectOf(text);
    for (let run = 0; run < 12; run++) {
      const where = `run ${run} of seed ${seed}:\n${text}`;
      const [history, unhindered] = [code, lenient].map((workflow) => historyOf(workflow, `${seed} ${run}`, isCalm));
      const ids = (events, type) => events.flatMap((event) => (event.type === type && event.request) || []);
      const answered = ids(history, 'RequestAnswered');
      for (const { request, step } of repliesIn(unhindered, waits)) {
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
