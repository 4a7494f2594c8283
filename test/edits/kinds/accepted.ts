/** The edits that docs/versions.md says a build accepts. It may still refuse one that is unsafe where it stands. */
import { type Data, working } from '../definitions.js';
import { randomHttp, randomInstanceId, randomSchedule } from '../generator.js';
import { thenOf } from '../step-writer.js';
import { code } from '../values.js';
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

const remarks: Record<string, Edit> = {
  layout(editor) {
    const workflow = editor.workflow();
    workflow['x-as-json'] = !workflow['x-as-json'];
    editor.rewrite(/input\.n > /g, '(input.n  as number) /* why */ > ');
    editor.rewrite(/'\|'/g, '\\"|\\"');
    return nothing;
  },
  description(editor) {
    editor.workflow().description = editor.values.name('About ');
    return editor.some(inBody, (step) => (step.description = editor.values.name('About ')), nothing);
  },
  'log or stage added'(editor) {
    const { random, values } = editor;
    const guards = [{}, { if: values.condition() }, { if: `${values.throwing()}.length > 0` }];
    for (let left = 4; left > 0; left--) {
      const kind = random.pick(['log', 'log', 'stage']);
      editor.insert(() => ({ ...random.pick(guards), [kind]: values.template() }), kind === 'log');
    }
    return nothing;
  },
  'log or stage reworded': (editor) =>
    editor.some(
      ({ kind }) => kind === 'log' || kind === 'stage',
      (step, { kind }) => (step[kind] = editor.values.template()),
      nothing,
    ),
  'log or stage removed': (editor) =>
    editor.some(
      ({ step }) => isRemark(step),
      (step, { list }) => list.splice(list.indexOf(step), 1),
      { ...nothing, movesIds: true },
    ),
  'stage of a step': (editor) =>
    editor.some(
      (site) => inBody(site) && site.kind !== 'stage',
      (step) => setOrRemove(editor, step, 'stage', editor.values.draw()),
      nothing,
    ),
  'if that only logs'(editor) {
    const { random, values } = editor;
    const condition = random.chance(0.5) ? values.condition() : `${values.throwing()}.length > 0`;
    editor.insert(() => thenOf(condition, [{ log: values.template() }], { else: [{ log: 'no' }] }), true);
    return { ...nothing, movesIds: true };
  },
  'branch that only logs': (editor) =>
    editor.some(
      ({ kind }) => kind === 'parallel',
      (step) =>
        (step.parallel = { [editor.values.name('branch')]: [{ log: editor.values.template() }], ...step.parallel }),
      nothing,
    ),
  'finally that only logs': (editor) =>
    editor.some(
      (site) => inBody(site) && !site.step.finally && !isRemark(site.step),
      (step) => (step.finally = [{ log: code('outcome') }]),
      nothing,
    ),
  'finally that only logs removed': (editor) =>
    editor.some(
      ({ step }) => step.finally?.every(isRemark),
      (step) => delete step.finally,
      nothing,
    ),
};

const editableValues: Record<string, Edit> = {
  'with of a call': (editor) =>
    editor[editor.random.pick(['one', 'some'] as const)](
      ({ kind }) => kind === 'call',
      (step) => (step.with = editor.values.job()),
    ),
  'with of a call mended': (editor) =>
    editor.some(
      ({ kind, step }) => kind === 'call' && /input\.(mail|text|items)/.test(JSON.stringify(step.with)),
      (step) => (step.with = { site: step.with.site, to: code('input.mail.trim()') }),
    ),
  sleep: (editor) =>
    editor.some(
      ({ kind }) => kind === 'sleep',
      (step) => (step.sleep = editor.values.duration()),
      fromHistory,
    ),
  timeout: (editor) =>
    editor.some(
      ({ step }) => step.timeout,
      (step) => (step.timeout = editor.values.duration()),
      fromHistory,
    ),
  'timeout and queue of a workflow'(editor) {
    const workflow = editor.workflows.find(({ timeout }) => timeout);
    if (!workflow) return undefined;
    workflow.timeout = editor.random.pick(['1s', '6s', '1m']);
    changeQueue(editor, workflow, 'tag');
    return { ...anything, ...fromHistory };
  },
  'attemptTimeout or silenceTimeout': (editor) =>
    editor.some(
      ({ kind }) => kind === 'call',
      (step) => {
        const { values, definitions } = editor;
        const isSilence = definitions.shared.activities[step.call]?.progress && values.aside.chance(0.6);
        setOrRemove(editor, step, isSilence ? 'silenceTimeout' : 'attemptTimeout', values.duration());
      },
      fromHistory,
    ),
  'timeouts, progress and queue of an activity'(editor) {
    const { values } = editor;
    const activity = editor.activity();
    if (!activity) return undefined;
    const key = activity.progress && values.aside.chance(0.5) ? 'silenceTimeout' : 'attemptTimeout';
    setOrRemove(editor, activity, key, editor.random.pick(['400ms', '1s']));
    if (activity.progress) activity.progress = values.aside.pick(['string', { 'done?': 'Job' }]);
    if (!activity.http && values.aside.chance(0.5)) setOrRemove(editor, activity, 'transactional', true);
    changeQueue(editor, activity, 'site');
    return { ...anything, ...fromHistory };
  },
  'delay of a retry': (editor) =>
    editor.some(
      ({ step }) => step.retry,
      (step) => {
        const policy = editor.values.aside.pick([step.retry].flat());
        policy[editor.random.pick(['delay', 'maxDelay'])] = editor.values.duration();
      },
      fromHistory,
    ),
  'retry added to a call': (editor) =>
    editor.some(
      ({ kind, step }) => kind === 'call' && !step.retry,
      (step) => (step.retry = editor.values.retry()),
      fromHistory,
    ),
  'retry added to a block or a run': (editor) =>
    editor.some(
      (site) => inBody(site) && working.includes(site.kind) && !site.step.call && !site.step.retry,
      (step) => (step.retry = editor.values.retry()),
      fromHistory,
    ),
  'retry changed': (editor) =>
    editor.some(
      ({ step }) => step.retry,
      (step) => {
        const [had, fresh] = [[step.retry].flat(), editor.values.retry()];
        const reworked = had.length > 1 ? [had.toReversed(), had.slice(1)] : [];
        step.retry = editor.values.aside.pick([fresh, fresh, [fresh, had].flat(), ...reworked]);
      },
      fromHistory,
    ),
  'retry removed': (editor) =>
    editor.some(
      ({ step }) => step.call && step.retry,
      (step) => delete step.retry,
      fromHistory,
    ),
  'retry of an activity'(editor) {
    const activity = editor.activity();
    if (activity) activity.retry = editor.values.retry(true);
    return activity && { ...anything, ...fromHistory };
  },
  'wording of a fail': (editor) =>
    editor.some(
      ({ kind, step }) => kind === 'fail' && !/^\$\{ *error *\}$/.test(step.fail),
      (step) => (step.fail = editor.values.template()),
    ),
  'instanceId of a workflow'(editor) {
    const workflow = editor.random.pick(editor.workflows);
    setOrRemove(editor, workflow, 'instanceId', randomInstanceId(editor.values));
    const starts = editor.sites(({ step }) => step.run === workflow.workflow);
    return { affects: starts.map(({ step }) => step) };
  },
  'instanceId of a run': (editor) =>
    editor.some(
      ({ kind }) => kind === 'run',
      (step) => setOrRemove(editor, step, 'instanceId', editor.values.template()),
    ),
  schedule(editor) {
    const { Main } = editor.definitions.workflows;
    if (Main) setOrRemove(editor, Main, 'schedule', randomSchedule(editor.random));
    return Main && nothing;
  },
  http(editor) {
    const activity = editor.activity();
    if (!activity || activity.progress) return undefined;
    setOrRemove(editor, activity, 'http', randomHttp(editor.values));
    return nothing;
  },
};

const names: Record<string, Edit> = {
  'new as': (editor) =>
    editor.some(
      ({ kind, step }) => !step.as && (['call', 'ask', 'wait', 'race'].includes(kind) || step.run === 'Child'),
      (step) => (step.as = editor.values.name('unused')),
      nothing,
    ),
  'as removed': (editor) =>
    editor.some(
      ({ step }) => step.as && !step.collect && JSON.stringify(editor.definitions).split(step.as).length === 2,
      (step) => delete step.as,
      nothing,
    ),
  'new index': (editor) =>
    editor.some(
      ({ kind, step }) => kind === 'forEach' && !step.index,
      (step) => (step.index = editor.values.name('unused')),
      nothing,
    ),
  'variable renamed'(editor) {
    const bound = editor.sites(inBody).flatMap(({ step }) => [step.as, step.forEach, ...Object.keys(step.let ?? {})]);
    const name = editor.random.pick(bound.filter(Boolean));
    if (!name) return undefined;
    const isAlsoKey = JSON.stringify(editor.definitions).includes(`({ ${name} })`);
    editor.rewrite(new RegExp(`\\b${name}\\b`, 'g'), editor.values.name('renamed'));
    return isAlsoKey ? anything : nothing;
  },
  'branch renamed'(editor) {
    const site = editor.random.pick(editor.sites(({ kind }) => kind === 'parallel' || kind === 'race'));
    if (!site) return undefined;
    const name = editor.random.pick(Object.keys(site.step[site.kind]));
    editor.rewrite(new RegExp(`\\b${name}\\b`, 'g'), editor.values.name('renamed'));
    return site.step.as ? anything : nothing;
  },
};

const declarations: Record<string, Edit> = {
  'optional field'({ definitions, random }) {
    const type = definitions.shared.types[random.pick(['Who', 'Who', 'Who', 'Receipt', 'Reason', 'Job', 'Signal'])];
    const [field, fieldType] = random.pick([
      ['mail', 'email'],
      ['mail', 'string'],
      ['text', 'string'],
    ]);
    if (!type || `${field}?` in type) return undefined;
    type[`${field}?`] = fieldType;
    return { ...anything, ...fromHistory };
  },
  'optional field of an input or output'({ definitions, random }) {
    const type = definitions.shared.types[random.pick(['Part', 'Summary', 'Order'])];
    if (type) type['note' in type ? 'spare?' : 'note?'] = 'string';
    return type && { ...anything, ...fromHistory };
  },
  'wider input'({ definitions }) {
    const { Order, Part } = definitions.shared.types;
    for (const type of [Order, Part]) if (type) type.round = 'number';
    return nothing;
  },
  'type renamed or moved'(editor) {
    const { types } = editor.definitions.shared;
    const name = editor.random.pick(Object.keys(types));
    const { Main } = editor.definitions.workflows;
    if (editor.random.chance(0.5) || !Main || Main === editor.definitions.shared) {
      editor.rewrite(new RegExp(`"${name}"`, 'g'), `"${editor.values.name('Renamed')}"`);
    } else {
      Main.types = { ...Main.types, [name]: types[name] };
      delete types[name];
    }
    return nothing;
  },
  'new declarations'(editor) {
    const { shared } = editor.definitions;
    const { values } = editor;
    shared.types[values.name('Type')] = { a: 'string' };
    shared.errors = { [values.name('Problem')]: null, ...shared.errors };
    shared.activities = { [values.name('activity')]: null, ...shared.activities };
    editor.workflow().events[values.name('Event')] = null;
    return nothing;
  },
  'new state'(editor) {
    const { values } = editor;
    const workflow = editor.workflow();
    workflow.state = { [values.name('field')]: { type: 'string', initial: values.draw() }, ...workflow.state };
    return readsAllState(workflow) ? anything : nothing;
  },
  'new state that may not fit'(editor) {
    const { random, values } = editor;
    const field = random.pick([
      { type: 'email', initial: code('input.mail') },
      { type: 'string', initial: code(values.throwing()) },
    ]);
    editor.workflow().state[values.name('field')] = field;
    // A run that starts later fails on it.
    return anything;
  },
  'new handler'(editor) {
    const workflow = editor.workflow();
    const [event, field] = [editor.values.name('Event'), editor.values.name('field')];
    if (workflow.requests) workflow.requests[event] = null;
    else workflow.events[event] = null;
    workflow.state[field] = { type: 'string', initial: '' };
    const steps = [
      { set: { [`state.${field}`]: editor.values.draw() } },
      ...(workflow.requests ? [{ reply: event }] : []),
    ];
    workflow.handlers = { [event]: steps, ...workflow.handlers };
    return readsAllState(workflow) ? anything : { ...nothing, movesIds: true };
  },
  'declarations in another order'(editor) {
    const { shared } = editor.definitions;
    const { state, events } = editor.workflow();
    for (const map of [shared.types, shared.activities ?? {}, state, events]) editor.shuffle(map);
    editor.some(inBody, (step) => editor.shuffle(step));
    // The first `initial` that fails ends the run, with the fields before it set.
    const mayFail = /input\.(mail|text|items)/.test(JSON.stringify(state));
    return mayFail || editor.workflows.some(readsAllState) ? anything : nothing;
  },
  'child gains an output'(editor) {
    const { Main, Peer } = editor.definitions.workflows;
    if (!Main || !Peer || Peer.output) return undefined;
    Object.assign(Peer, { version: Peer.version + 1, output: 'string' });
    for (const { step } of editor.sites(({ workflow, kind }) => workflow === 'Peer' && kind === 'return')) {
      step.return = 'done';
    }
    return { ...nothing, changesChildren: true };
  },
};

const patches: Record<string, Edit> = {
  'step under a patch'(editor) {
    const { random, values, writer } = editor;
    const patch = patchOf(editor);
    const guard = random.pick([patch, patch, `${patch} && ${values.condition()}`]);
    const steps = (scope) => [writer.call(scope), values.record(values.text())];
    const write = (scope) => (random.chance(0.5) ? { if: guard, ...writer.call(scope) } : thenOf(guard, steps(scope)));
    return { affects: [editor.insert(write)] };
  },
  'step retired by a patch': (editor) =>
    editor.one(
      ({ kind, step }) => ['call', 'sleep'].includes(kind) && !step.if && !step.as,
      (step) => (step.if = code(`!${patchOf(editor)}`)),
    ),
  'step replaced by a patch': (editor) =>
    editor.one(
      (site) => inBody(site) && working.includes(site.kind) && !JSON.stringify(site.step).includes('"as"'),
      (step, site) => {
        replaceKeys(step, thenOf(patchOf(editor), [editor.writer.call(scopeAt(site))], { else: [{ ...step }] }));
      },
    ),
  'value under a patch': (editor) =>
    editor.one(
      (site) => inBody(site) && /^\$\{ state.count \+ 1 \}$/.test(site.step.set?.['state.count']),
      (step) => (step.set['state.count'] = code(`${patchOf(editor)} ? 10 : state.count + 1`)),
    ),
  'condition under a patch': (editor) =>
    editor.one(
      (site) => inBody(site) && /^[^$]*$/.test(site.step.if ?? '$') && !site.step.continueAsNew && !isRemark(site.step),
      (step) =>
        (step.if = code(
          editor.random.pick([`!${patchOf(editor)} && (${step.if})`, `(${step.if}) || ${patchOf(editor)}`]),
        )),
    ),
  'editable value under a patch'(editor) {
    const patch = patchOf(editor);
    const either = (old: string, fresh: string) => code(`${patch} ? '${fresh}' : '${old}'`);
    const change: Record<string, (step: Data) => unknown> = {
      call: (step) => (step.with = { site: editor.values.name('site'), detail: either('old', 'new') }),
      sleep: (step) => (step.sleep = either('1s', '2s')),
      log: (step) => (step.log = either('old', 'new')),
    };
    return editor.some(
      (site) => inBody(site) && site.kind in change,
      (step, { kind }) => change[kind](step),
      anything,
    );
  },
  'compensate under a patch'(editor) {
    const guard = patchOf(editor);
    return editor.some(
      (site) => ['call', 'run', 'ask', 'do'].includes(site.kind) && !site.step.compensate && !scopeAt(site).inCleanUp,
      (step, site) => (step.compensate = [{ if: guard, ...editor.writer.call(scopeAt(site)) }]),
      { ...anything, ...fromHistory },
    );
  },
};

export const acceptedEdits = { ...remarks, ...editableValues, ...names, ...declarations, ...patches };

export function patchOf({ values }: Editor): string {
  return `patched('${values.name('patch')}')`;
}

export function readsAllState(workflow: Data): boolean {
  return JSON.stringify(workflow).includes('Object.keys(state)');
}

function changeQueue({ values, definitions }: Editor, owner: Data, field: string): void {
  const { aside } = values;
  if (owner.queue && aside.chance(0.4)) delete owner.queue;
  else owner.queue = values.queue(field);
  // A frozen file has no settings.
  const { queues } = definitions.shared;
  if (queues) queues.open = aside.pick([null, { concurrency: 500 }, { rate: '500/100ms' }]);
}

function setOrRemove({ random }: Editor, owner: Data, key: string, value: unknown): void {
  if (key in owner && random.chance(0.3)) delete owner[key];
  else owner[key] = value;
}
