/** Arrangements of several steps that matter to cancellation, and that chance alone would seldom write. */
import type { Data } from './definitions.js';
import type { Scope, StepWriter } from './step-writer.js';
import { code } from './values.js';

/** Starts the `site` of a call that always fails, under a `catch` that lets no error go further. */
export const caughtSite = 'caught';

export const patterns: Record<string, (writer: StepWriter, scope: Scope) => Data[]> = {
  'a jump from nested branches'(writer, scope) {
    const { values } = writer;
    const { random } = values;
    const inLoop = random.chance(0.7);
    const branches = (...lists: Data[][]) => ({
      [random.pick(['parallel', 'parallel', 'race'])]: Object.fromEntries(
        lists.map((list) => [values.name('branch'), list]),
      ),
    });
    const inner = branches(
      [{ sleep: '8s', finally: writer.cleanUp(scope) }],
      [{ sleep: random.pick(['0s', '100ms', '500ms']) }, writer.jump({ ...scope, inLoop })],
    );
    const outer = branches([{ sleep: random.pick(['600ms', '1s']) }, writer.call(scope)], [inner]);
    const step = inLoop ? { forEach: values.name('item'), in: [1], do: [outer] } : outer;
    return [{ ...step, catch: writer.catch(scope) }];
  },

  'a saga that ends in clean-up'(writer, scope) {
    const first = { ...writer.call(scope), compensate: writer.cleanUp(scope) };
    return [{ saga: [first, { ...writer.call(scope), finally: writer.cleanUp(scope) }], catch: writer.catch(scope) }];
  },

  'a name that is bound before its clean-up'(writer, scope) {
    const as = writer.values.name('result');
    return [
      { do: [{ ...writer.call(scope), as, finally: writer.cleanUp(scope) }], catch: writer.catch(scope) },
      writer.values.record(`JSON.stringify(${as})`),
    ];
  },

  'a saga that is undone in a race'(writer, scope) {
    const { values } = writer;
    const saga = [
      { ...writer.call(scope), compensate: [{ sleep: '3s' }] },
      { call: 'pay', with: { site: values.name(caughtSite) } },
    ];
    const race = {
      [values.name('branch')]: [{ saga, catch: [] }],
      [values.name('branch')]: [{ sleep: values.random.pick(['2s', '3s', '4s']) }],
    };
    return [{ race, catch: writer.catch(scope) }];
  },

  'a condition that another branch meets'(writer, scope) {
    const { values } = writer;
    const parallel = {
      [values.name('branch')]: [{ waitUntil: 'state.count > 0', timeout: '8s' }, values.record(values.text())],
      [values.name('branch')]: [...writer.list(scope, 1), { set: { 'state.count': code('state.count + 1') } }],
    };
    return [{ parallel, catch: writer.catch(scope) }];
  },

  'a wait whose deadline has passed'(writer, scope) {
    const deadline = code("addTime(workflow.startedAt, '4s')");
    const wait = [{ wait: 'Go' }, writer.values.record('uuid()')];
    return [{ sleep: '5s' }, { do: wait, deadline, catch: writer.catch(scope) }];
  },

  'clean-up before the next run'(writer, scope) {
    return [{ ...writer.continueAsNew(), finally: writer.cleanUp(scope) }];
  },

  'calls of one activity in a row'(writer, scope) {
    const call = () => ({ ...writer.call(scope), call: 'pay' });
    return [{ do: [call(), call()], catch: writer.catch(scope) }];
  },
};
