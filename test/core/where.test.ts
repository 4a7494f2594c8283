import { afterEach, describe, expect, it, vi } from 'vitest';
import { Step } from '../../runtime/workflow/step.js';
import { Random } from '../simulation/random.js';
import { build } from '../support/build.js';
import { start, workflowIn } from './support.js';

const selections = [
  ['A', 'event.id === key'],
  ['A', 'key + 1 === event.id && event.n > 1'],
  ['A', 'event.id === key && event.n === state.round'],
  ['A', 'event.id === moving'],
  ['A', 'event.inner!.id === key'],
  ['A', 'event.id === key && event.inner!.id === moving'],
  ['A', 'event.inner !== null && event.inner.id === key'],
  ['A', 'event.inner?.id === input[key + 2]'],
  ['A', 'event.id === range(key - 1).length'],
  ['A', 'event.id === workflow.stepCount % 4'],
  ['A', 'event.n > state.round'],
  ['A', 'event.n > key || event.inner!.id > 2'],
  ['A', 'state.rounds.includes(event.id)'],
  ['A', 'event.id === key && random() < 0.5'],
  ['A', 'event.n === 3'],
  ['A', undefined],
  [['A', 'B'], 'event.data.id === key'],
  [['B', 'A'], "event.name === 'A' && event.data.n === key"],
  [['A', 'B'], 'event.data.id > key'],
];
const steps = [
  ...selections.map(([wait, where]) => ({ wait, where })),
  ...[0, 4, 10, 11, 16].map((index) => ({ discard: selections[index][0], where: selections[index][1] })),
  { wait: 'A', where: 'event.n > key', timeout: '5ms' },
  { wait: 'B' },
];

const looping = (name, concurrency, where) => `
workflow: ${name}
input: integer[]
events: { A: Data, Go: null }
steps:
  - wait: Go
  - { forEach: key, in: "\${ input }", concurrency: ${concurrency}, do: [{ wait: A, where: "${where}" }] }
---`;

const definitions = `
types:
  Data: { id: integer, n: integer, inner: "{ id: integer } | null" }
---
${looping('Loop', 1, 'event.id === key')}
${looping('Fan', 'all', 'event.n === 0 && event.id === key')}
${looping('Skip', 1, 'event.id % 2 > 0')}
workflow: Mixed
input: integer[]
events: { A: Data, B: { id: integer }, Round: integer }
state:
  round: { type: integer, initial: 0 }
  rounds: { type: "integer[]", initial: [] }
handlers:
  Round: [set: { state.round: "\${ event }", state.rounds: "\${ [...state.rounds, event] }" }]
steps:
  - let: { moving: 0 }
  - forEach: lane
    in: \${ range(6) }
    concurrency: all
    do:
      - forEach: round
        in: \${ range(12) }
        do:
          - let: { key: "\${ lane % 4 }", choice: "\${ input[(lane + Math.floor(round / 3)) % input.length] }" }
          - do: ${JSON.stringify(steps.map((step, index) => ({ if: `choice === ${index}`, ...step })))}
            catch: [stage: "\${ error.message }"]
          - set: { moving: "\${ (moving + lane) % 4 }" }
`;

const built = await build(definitions);
afterEach(() => vi.restoreAllMocks());

/** Passes the arguments of every step that has a `where` through `change`. */
function intercept(change) {
  for (const method of ['wait', 'waitAny', 'discard', 'discardAny']) {
    const real = Step.prototype[method];
    vi.spyOn(Step.prototype, method).mockImplementation(function (events, where, hints) {
      return real.call(this, events, ...change(where, hints));
    });
  }
}

describe('where', () => {
  function play(seed) {
    const random = new Random(seed);
    const small = () => random.pick([0, 1, 2, 3]);
    const choices = Array.from({ length: 1 + small() }, () => random.pick(steps.map((_, index) => index)));
    const { execution, history, give, raise } = start(workflowIn(built, 'Mixed'), choices);
    for (let at = 0; at < 80; at++) {
      const name = random.pick(['A', 'A', 'A', 'A', 'B', 'Round']);
      const inner = random.pick([null, { id: small() }, { id: small() }, { id: small() }]);
      raise(name, { A: { id: small(), n: small(), inner }, B: { id: small() }, Round: small() }[name], at);
      const timer = execution.nextTimer();
      if (timer?.until < at - 3) give({ type: 'TimerFired', key: timer.key }, at);
    }
    return JSON.stringify([history, execution.unread()]);
  }

  it('gives each event to the wait, and raises the errors, that trying every event on every wait does', () => {
    const seeds = Array.from({ length: 120 }, (_, seed) => seed);
    const runs = seeds.map(play);
    intercept((where) => [where]);
    for (const seed of seeds) expect(runs[seed], `seed ${seed}`).toBe(play(seed));
    for (const part of ['ExpressionFailed', 'InvalidData', 'EventsDiscarded', 'TimerFired']) {
      expect(runs.join()).toContain(part);
    }
  });

  it.each([
    ['Loop', 'before'],
    ['Loop', 'after'],
    ['Fan', 'before'],
    ['Fan', 'after'],
    ['Skip', 'before'],
  ])('is evaluated about once for each event in %s, with the events %s the waits', (name, when) => {
    let evaluations = 0;
    const counted = (where) => (event) => ++evaluations > 0 && where(event);
    intercept((where, hints) => [where && counted(where), hints]);
    const ids = Array.from({ length: 400 }, (_, index) => index);
    const { history, raise } = start(workflowIn(built, name), name === 'Skip' ? ids.slice(200) : ids);
    if (when === 'after') raise('Go', null);
    for (const id of ids.toReversed()) raise('A', { id, n: 0, inner: null });
    if (when === 'before') raise('Go', null);
    expect(history.at(-1).type).toBe('WorkflowCompleted');
    expect(evaluations).toBeLessThanOrEqual(ids.length);
  });
});
