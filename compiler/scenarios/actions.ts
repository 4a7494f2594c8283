/** The line `action` of a script. */
import type { Json } from '../../runtime/data/json.js';
import { didYouMean, listOf, quote } from '../../runtime/data/words.js';
import type { LineOf } from '../../runtime/testing/scenario/case.js';
import { callsOf, declarationsOf, retryOf } from '../compat/uses.js';
import type { Namespace, Workflow } from '../model/project.js';
import { stepsOf } from '../model/walk.js';
import { fieldOf, type YamlNode } from '../parse/yaml/node.js';
import type { Reader } from './reader.js';
import { type Declared, problemOfPayload, problemOfValue } from './values.js';

type Read = Omit<LineOf<'action'>, 'place' | 'at'>;

/** The keys that only some actions take. */
export const actionKeys = ['from', 'step', 'with'];

const keysByAction: Partial<Record<Read['action'], readonly string[]>> = {
  retry: ['from'],
  supply: ['step', 'with'],
  giveUp: ['step'],
  restart: ['with'],
};

/** The definitions that the instance of a line may be on, the current ones first. */
interface Target {
  readonly name: string;
  readonly versions: readonly { readonly workflow: Workflow; readonly namespace: Namespace }[];
}

/** A step in one of them. */
interface KnownStep {
  readonly id: string;
  readonly canHold: boolean;
  /** Only a call has one. */
  readonly output: Declared | undefined;
}

const stepsByAction = {
  retry: { key: 'from', noun: 'step', fits: (): boolean => true, remedy: undefined },
  supply: {
    key: 'step',
    noun: 'call step',
    fits: ({ output }: KnownStep): boolean => output !== undefined,
    remedy: 'only a "call" can be given its result',
  },
  giveUp: {
    key: 'step',
    noun: 'holding step',
    fits: ({ canHold }: KnownStep): boolean => canHold,
    remedy: 'a step is held only if its "retry" has "whenExhausted: hold"',
  },
};

export function readAction(line: YamlNode, tested: string, reader: Reader): Read {
  const action = reader.text(line, 'action') as Read['action'];
  const own = keysByAction[action] ?? [];
  const help = own.length > 0 ? `it takes ${listOf(own, 'and')}` : 'remove it';
  const foreign = actionKeys.filter((key) => !own.includes(key));
  reader.forbid(line, foreign, `beside "action: ${action}"`, help);

  const given = reader.json(line, 'with');
  const target = targetOf(fieldOf(line, 'instance') ? undefined : tested, reader);
  // A workflow that is missing has been reported, and a line that expects InvalidData is wrong on purpose.
  if (target.versions.length > 0 && reader.text(line, 'refused') !== 'InvalidData') {
    if (action === 'retry' || action === 'giveUp') findSteps(line, action, target, reader);
    if (action === 'supply') checkOutput(line, given, target, reader);
    if (action === 'restart' && given !== undefined) checkInput(line, given, target, reader);
  }
  return { kind: 'action', action, from: reader.text(line, 'from'), step: reader.text(line, 'step'), with: given };
}

function targetOf(name: string | undefined, { namespaces }: Reader): Target {
  const versions = namespaces.flatMap((namespace) =>
    namespace.workflows.flatMap((workflow) =>
      workflow.name.value === (name ?? workflow.name.value) ? { workflow, namespace } : [],
    ),
  );
  return { name: name ?? 'the project', versions };
}

function knownStepsOf({ versions }: Target): KnownStep[] {
  return versions.flatMap(({ workflow, namespace }) => {
    const definition = { workflow, declarations: declarationsOf(namespace) };
    const calls = callsOf(definition);
    return Array.from(stepsOf(workflow), (step) => {
      const activity = calls.get(step.id);
      const canHold = retryOf(step, definition)?.some(({ hold }) => hold) ?? false;
      return { id: step.id, canHold, output: activity && { type: activity.output, namespace } };
    });
  });
}

/** The steps that the line may mean. Reports a name that stands for none. */
function findSteps(line: YamlNode, action: keyof typeof stepsByAction, target: Target, reader: Reader): KnownStep[] {
  const { key, noun, fits, remedy } = stepsByAction[action];
  const all = knownStepsOf(target);
  const name = reader.text(line, key);
  if (name === undefined) return all.filter(fits);
  // A step's key is its id, and then which iteration, attempt or repeat it is.
  const named = all.filter(({ id }) => name.startsWith(id) && /^($|[[@])/.test(name.slice(id.length)));
  if (named.some(fits)) return named.filter(fits);

  const known = [...new Set(all.filter(fits).map(({ id }) => id))];
  const listed = known.length > 0 ? `it has ${listOf(known.slice(0, 20).map(quote), 'and')}` : 'it has none';
  const help = (named.length > 0 ? remedy : didYouMean(name, known)) ?? listed;
  reader.report('scenario-event', (fieldOf(line, key) ?? line).span, { workflow: target.name, kind: noun, name, help });
  return [];
}

function checkOutput(line: YamlNode, output: Json | undefined, target: Target, reader: Reader): void {
  const calls = findSteps(line, 'supply', target, reader);
  const problem = problemOfValue(
    output ?? null,
    calls.flatMap((call) => call.output ?? []),
  );
  if (problem === undefined) return;
  const [id, other] = new Set(calls.map((call) => call.id));
  const subject = other === undefined ? `the output of ${id}` : 'the output';
  const node = fieldOf(line, 'with');
  const ofSeveral = `no call of ${target.name} gives such a value; add "step" to see why`;
  if (node) reader.report('scenario-value', node.span, { subject, problem: other === undefined ? problem : ofSeveral });
  else reader.report('missing-key', line.span, { key: 'with', owner: 'this line', help: `give ${subject}` });
}

/** A restart is on the newest version. */
function checkInput(line: YamlNode, input: Json, { versions }: Target, reader: Reader): void {
  const newest = versions.filter(
    (one) => one === versions.find(({ workflow }) => workflow.name.value === one.workflow.name.value),
  );
  const problem = problemOfPayload(
    input,
    newest.map(({ workflow, namespace }) => ({ type: workflow.input, namespace })),
  );
  if (problem === undefined) return;
  reader.report('scenario-value', (fieldOf(line, 'with') ?? line).span, { subject: 'the input', problem });
}
