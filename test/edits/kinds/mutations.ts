/** Edits that a build may refuse. Whichever it lets through, or never sees, must be as safe as the others. */
import { type Data, waiting } from '../definitions.js';
import { code } from '../values.js';
import { patchOf } from './accepted.js';
import {
  anything,
  type Edit,
  type Editor,
  fromHistory,
  inBody,
  isRemark,
  nothing,
  replaceKeys,
  scopeAt,
} from './edit.js';

/** The language says that these change nothing, so a run from the start must end the same with them as without. */
export const equivalents: Record<string, Edit> = {
  'wrapped in a do': (editor) =>
    editor.some(
      (site) => inBody(site) && !isRemark(site.step),
      (step, { list }) => list.splice(list.indexOf(step), 1, { do: [step], id: editor.values.name('block') }),
      nothing,
    ),
  'timeout that never fires': (editor) =>
    editor.some(
      (site) => inBody(site) && waiting.includes(site.kind) && !site.step.timeout && !site.step.deadline,
      (step) => (step.timeout = '30d'),
      nothing,
    ),
  'finally moved to a do around its step': (editor) =>
    editor.some(
      ({ step }) => step.finally && !step.if,
      (step, { list }) => {
        list.splice(list.indexOf(step), 1, { do: [step], finally: step.finally, id: editor.values.name('block') });
        delete step.finally;
      },
      nothing,
    ),
};

const replacements: readonly (readonly [string, string])[] = [
  ['input.tag', 'input.mail'],
  ['uuid()', '[uuid(), uuid()][1]!'],
  ['random()', '(1 - random())'],
  ['state.count + 1', 'state.count + 2'],
  ['input.n', '(input.n + 1)'],
  ['event.n', '(event.n - 1)'],
  ['input.items', 'input.items.slice(1)'],
  ["'|'", "'/'"],
  ['${ input }', "${ { ...input, tag: 'other' } }"],
  ['now()', 'workflow.startedAt'],
];

const structure: Record<string, Edit> = {
  'step added'(editor) {
    editor.insert((scope) => ({ do: editor.writer.steps({ ...scope, workflow: 'Peer', inCleanUp: true }) }));
    return anything;
  },
  'step removed': (editor) =>
    editor.one(
      ({ step }) => !step.as && !step.let && (step.if || !('return' in step)),
      (step, { list }) => list.splice(list.indexOf(step), 1),
      anything,
    ),
  'step moved': (editor) =>
    editor.one(
      ({ step, list }) => list.indexOf(step) > 0 && !('return' in step),
      (step, { list }) => {
        const index = list.indexOf(step);
        list.splice(editor.random.between(Math.max(index - 2, 0), index - 1), 0, ...list.splice(index, 1));
      },
      anything,
    ),
  'calls of one activity change places'(editor) {
    const { step, workflow } = editor.random.pick(editor.sites(({ kind }) => kind === 'call')) ?? {};
    const calls = editor
      .sites((site) => site.workflow === workflow && site.step.call === step?.call && !usesVariable(site.step.with))
      .map((site) => site.step);
    if (calls.length < 2) return undefined;
    const first = editor.random.between(0, calls.length - 2);
    const moved = calls.slice(first, first + editor.random.pick([2, 2, 3]));
    const inputs = moved.map((call) => call.with);
    for (const [index, call] of moved.entries()) call.with = inputs.at(index - 1);
    return anything;
  },
  'another activity': (editor) =>
    editor.one(
      ({ kind }) => kind === 'call',
      (step) => {
        step.call = step.call === 'pay' ? 'book' : 'pay';
        delete step.silenceTimeout;
      },
      anything,
    ),
  'id changed': (editor) => editor.one(inBody, (step) => (step.id = editor.values.name('step')), anything),
  'branches in another order': (editor) =>
    editor.one(
      ({ kind }) => kind === 'parallel' || kind === 'race',
      (step, { kind }) => editor.shuffle(step[kind]),
      anything,
    ),
  'parallel and race exchanged': (editor) =>
    editor.one(
      ({ kind, step }) => (kind === 'parallel' || kind === 'race') && !step.as,
      (step) => {
        const { parallel, race, ...rest } = step;
        replaceKeys(step, { ...(race ? { parallel: race } : { race: parallel }), ...rest });
      },
      anything,
    ),
  'modifier removed'(editor) {
    const keys =
      'catch finally retry compensateOn onTimeout where key concurrency detach orStart stopOnUndoFailure else';
    const present = keys.split(' ').filter((key) => editor.sites(({ step }) => key in step).length > 0);
    const key = editor.random.pick(present);
    return editor.one(
      ({ step, kind }) => key in step && !(key === 'else' && kind === 'switch'),
      (step) => delete step[key],
      { ...anything, ...(key === 'retry' && fromHistory) },
    );
  },
  'modifier added': (editor) =>
    editor.one(
      (site) => inBody(site) && waiting.includes(site.kind),
      (step, site) => {
        const { writer, values, random } = editor;
        const scope = { ...scopeAt(site), workflow: 'Peer', inCleanUp: true };
        const modifiers = [
          { catch: random.pick([[], [{ log: 'caught' }], writer.catch(scope)]) },
          { finally: writer.cleanUp(scope) },
          { if: values.condition() },
          ...(step.deadline ? [] : [{ timeout: values.duration() }]),
        ];
        Object.assign(step, random.pick(modifiers));
      },
      anything,
    ),
  'compensate added': (editor) =>
    editor.some(
      (site) => inBody(site) && waiting.includes(site.kind) && !site.step.compensate && !scopeAt(site).inCleanUp,
      (step, site) =>
        (step.compensate = editor.random.pick([[{ log: 'undone' }], [editor.writer.call(scopeAt(site))]])),
      { ...anything, ...fromHistory },
    ),
  'step under a condition and then a patch'(editor) {
    const guard = `${editor.values.throwing()}.length > 0 && ${patchOf(editor)}`;
    return { affects: [editor.insert((scope) => ({ if: guard, ...editor.writer.call(scope) }))] };
  },
};

const valuesAndTypes: Record<string, Edit> = {
  'expression changed': (editor) => changeExpression(editor, editor.workflow()),
  'handler changed'(editor) {
    const handlers = editor.workflows.find((workflow) => workflow.handlers)?.handlers;
    return handlers && changeExpression(editor, handlers);
  },
  'initial changed'(editor) {
    editor.workflow().state.log.initial = editor.values.template().replace(/state\.\w+/, 'input');
    return anything;
  },
  'handler for an event that was declared'(editor) {
    const workflow = editor.workflow();
    const field = editor.values.name('field');
    workflow.state[field] = { type: 'string', initial: '' };
    workflow.handlers = { ...workflow.handlers, Idle: [{ set: { [`state.${field}`]: code('event.tag') } }] };
    return anything;
  },
  'handler removed'(editor) {
    const workflow = editor.workflows.find(({ handlers }) => handlers);
    delete workflow?.handlers;
    return workflow && anything;
  },
  'keys of a value in another order'(editor) {
    const mapsOf = (step: Data): Data[] =>
      [step.data, step.with, step.return, step.set, ...Object.values({ ...step.let, ...step.set })].filter(
        (value) => value && typeof value === 'object' && Object.keys(value).length > 1,
      );
    return editor.some(
      ({ step }) => mapsOf(step).length > 0,
      (step) => editor.shuffle(editor.random.pick(mapsOf(step))),
    );
  },
  'fields of a type in another order'(editor) {
    editor.shuffle(editor.random.pick(Object.values(editor.definitions.shared.types)));
    return anything;
  },
  'type widened or narrowed'({ definitions, random }) {
    const [name, field, type] = random.pick([
      ['Job', 'to?', 'string'],
      ['Job', 'detail?', 'email'],
      ['Who', 'tag', 'uuid'],
      ['Receipt', 'id', 'uuid'],
      ['Receipt', 'n', 'unknown'],
      ['Signal', 'n', 'number'],
      ['Reason', 'tag', 'uuid'],
    ]);
    const fields = definitions.shared.types[name];
    if (fields) fields[field] = type;
    return fields && anything;
  },
  'field removed'({ definitions, random }) {
    const fields = definitions.shared.types.Receipt;
    if (fields) delete fields[random.pick(['id', 'n'])];
    return fields && { ...anything, ...fromHistory };
  },
};

/** Each raises every version, so the runs that are under way go on frozen, and meet the new child or receiver. */
const contracts: Record<string, Edit> = {
  'output of a child changed'(editor) {
    const { Main, Child } = editor.definitions.workflows;
    if (!Main || !Child) return undefined;
    const isWider = editor.random.chance(0.5);
    Child.output = { id: 'string', ...(isWider && { n: 'integer' }), cents: 'integer' };
    for (const { step } of editor.sites(({ workflow, kind }) => workflow === 'Child' && kind === 'return')) {
      step.return = { id: 'child', ...(isWider && { n: 1 }), cents: 1200 };
    }
    raiseAll(editor);
    const readers = editor.sites(({ step }) => step.run === 'Child' && step.as).map(({ step }) => step);
    return readers.length > 0 ? anything : { ...nothing, changesChildren: true };
  },
  'input of a child narrowed'(editor) {
    const { Part } = editor.definitions.shared.types;
    if (!Part || editor.workflows.length < 2) return undefined;
    Part.note = 'string';
    delete Part['note?'];
    raiseAll(editor);
    return nothing;
  },
  'payload of a sent event narrowed'(editor) {
    const sends = editor.sites(({ kind }) => kind === 'send');
    const { Peer } = editor.definitions.workflows;
    if (!Peer || sends.length === 0 || typeof Peer.events.Go !== 'string') return undefined;
    Peer.events.Go = { tag: 'string', n: 'integer', cents: 'integer' };
    for (const { step } of sends) step.with = { tag: 'sent', n: 1, cents: 1200 };
    raiseAll(editor);
    return { ...nothing, changesNewRuns: true };
  },
};

export const mutations = { ...structure, ...valuesAndTypes, ...contracts };

function raiseAll({ workflows }: Editor): void {
  for (const workflow of workflows) workflow.version++;
}

function usesVariable(value: unknown): boolean {
  return JSON.stringify(value).includes('JSON.stringify');
}

function changeExpression({ random }: Editor, within: Data) {
  const found = [...stringsIn(within)].flatMap(([owner, key]) =>
    replacements.filter(([old]) => owner[key].includes(old)).map((pair) => ({ owner, key, pair })),
  );
  if (found.length === 0) return undefined;
  const { owner, key, pair } = random.pick(found);
  owner[key] = owner[key].replace(pair[0], () => pair[1]);
  return { ...anything, ...(keysFromHistory.includes(key) && fromHistory) };
}

const keysFromHistory = [
  'sleep',
  'timeout',
  'attemptTimeout',
  'silenceTimeout',
  'attempts',
  'backoff',
  'delay',
  'maxDelay',
];

function* stringsIn(owner: Data): Generator<[Data, string]> {
  for (const [key, value] of Object.entries(owner)) {
    if (typeof value === 'string') yield [owner, key];
    else if (value && typeof value === 'object') yield* stringsIn(value);
  }
}
