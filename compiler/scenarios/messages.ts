/** The lines `ask` and `publish` of a script. */
import type { Json } from '../../runtime/data/json.js';
import { didYouMean, listOf, quote } from '../../runtime/data/words.js';
import type { LineOf } from '../../runtime/testing/scenario/case.js';
import { builtInErrors } from '../check/vocabulary.js';
import { eventOf } from '../model/events.js';
import { keyedEventsOf } from '../model/keyed.js';
import type { EventDeclaration, Namespace, Workflow } from '../model/project.js';
import { fieldOf, isNull, type YamlNode } from '../parse/yaml/node.js';
import type { Reader } from './reader.js';
import { type Check, type Declared, problemOfPattern, problemOfPayload, problemOfValue } from './values.js';

type Read<Kind extends 'ask' | 'publish'> = Omit<LineOf<Kind>, 'place' | 'at'>;

/** A request or an event in one version of a workflow. */
interface Found {
  readonly workflow: string;
  readonly event: EventDeclaration;
  readonly namespace: Namespace;
}

const verbs = {
  ask: { noun: 'request', takenBy: ({ events }: Workflow) => events.filter(({ reply }) => reply) },
  publish: { noun: 'keyed event', takenBy: keyedEventsOf },
};

/** What a request fails with when its instance ends first. */
const endings = ['Completed', 'Continued', 'Cancelled', 'Terminated'];

/** Errors of the client, which `error` may name in place of `refused`. */
const refusals = ['RequestFailed', 'RequestTimeout', 'InstanceFinished'];

export function readAsk(line: YamlNode, tested: string, reader: Reader): Read<'ask'> {
  const request = reader.text(line, 'ask') ?? '';
  const found = find(line, 'ask', fieldOf(line, 'instance') ? undefined : tested, reader);
  const { refused, error } = readFailure(line, reader);
  const reply = refused ? undefined : reader.json(line, 'reply');
  const outputs = found.map(({ event, namespace }) => ({ type: event.reply?.output, namespace }));
  if (reply !== undefined)
    checkValue(fieldOf(line, 'reply') ?? line, `the reply to ${request}`, problemOfValue, reply, outputs, reader);

  if (refused) reader.forbid(line, ['reply'], 'beside an error', 'a request gets one or the other');
  if (refused !== 'RequestFailed' && refused !== 'RequestTimeout') {
    reader.forbid(line, ['taken'], 'without a timeout or an error', 'add "refused: RequestTimeout", or "error"');
  }
  return {
    kind: 'ask',
    request,
    with: readPayload(line, `the input of ${request}`, found, reader),
    requestId: reader.text(line, 'requestId'),
    timeout: reader.duration(line, 'timeout'),
    reply,
    refused,
    error,
    taken: reader.flag(line, 'taken'),
  };
}

export function readPublish(line: YamlNode, tested: string, reader: Reader): Read<'publish'> {
  const event = reader.text(line, 'publish') ?? '';
  const named = fieldOf(line, 'workflow');
  const workflow = named ? reader.declared('workflow', named) : (soleTakerOf(event, reader) ?? tested);
  const found = find(line, 'publish', workflow, reader);

  const key = reader.text(line, 'key');
  if (key === undefined) {
    const help = 'it is what the "key" of the wait gives; to aim at one instance, use "raise"';
    reader.report('missing-key', line.span, { key: 'key', owner: '"publish"', help });
  }
  reader.forbid(
    line,
    ['instance'],
    'beside "publish"',
    'its key finds the instance; to check which, use "deliveredTo"',
  );
  const to = fieldOf(line, 'deliveredTo');
  if (to) reader.forbid(line, ['delivered'], 'beside "deliveredTo"', 'that says whether it is delivered');
  if (fieldOf(line, 'refused')) {
    reader.forbid(line, ['delivered', 'deliveredTo'], 'beside "refused"', 'what is refused is not published');
  }
  return {
    kind: 'publish',
    workflow,
    event,
    key: key ?? '',
    with: readPayload(line, `the payload of ${event}`, found, reader),
    eventId: reader.text(line, 'eventId'),
    keep: reader.duration(line, 'keep'),
    delivered: reader.flag(line, 'delivered'),
    deliveredTo: to && isNull(to) ? null : reader.text(line, 'deliveredTo'),
  };
}

/** An `error` is expected as that of a `RequestFailed`. */
function readFailure(line: YamlNode, reader: Reader): Pick<Read<'ask'>, 'refused' | 'error'> {
  const refused = reader.text(line, 'refused');
  const node = fieldOf(line, 'error');
  const isName = node?.kind === 'scalar';
  const nameNode = isName ? node : fieldOf(node, 'name');
  const name = nameNode?.kind === 'scalar' ? nameNode.text : undefined;
  const all = reader.namespaces.flatMap((namespace) =>
    namespace.errors.map((error) => ({ name: error.name.value, type: error.data, namespace })),
  );
  const declared = all.filter((error) => error.name === name);
  const isRefusal = isName && declared.length === 0 && refusals.includes(node.text);
  if (!isName || isRefusal) {
    const help = 'it goes with the name of a declared error, as in "error: Name"; what is asked goes under "with"';
    reader.forbid(line, ['data'], 'here', help);
  }
  if (!node) return { refused };

  const implied = isRefusal ? node.text : 'RequestFailed';
  if (refused !== undefined && refused !== implied) {
    reader.forbid(line, ['error'], `beside "refused: ${refused}"`, `"error" expects ${implied}`);
  }
  if (isRefusal) return { refused: implied };

  const known = [...all.map((error) => error.name), ...builtInErrors, ...endings];
  if (nameNode && name !== undefined && !known.includes(name)) {
    if (refusals.includes(name)) reader.forbid(line, ['error'], `for ${name}`, `write "refused: ${name}"`);
    else reader.report('scenario-name', nameNode.span, { kind: 'error', name, known: [...known, ...refusals] });
  }
  const dataNode = fieldOf(isName ? line : node, 'data');
  const data = dataNode && reader.data(dataNode);
  if (dataNode) checkValue(dataNode, `the data of ${name}`, problemOfPattern, data ?? null, declared, reader);
  const error = isName ? { name: node.text, ...(data !== undefined && { data }) } : reader.data(node);
  return { refused: implied, error };
}

function readPayload(line: YamlNode, subject: string, found: readonly Found[], reader: Reader): Json | undefined {
  const payload = reader.json(line, 'with');
  const declared = found.map(({ event, namespace }) => ({ type: event.payload, namespace }));
  const node = fieldOf(line, 'with');
  if (expectsInvalid(line, reader)) return payload;
  if (node) checkValue(node, subject, problemOfPayload, payload ?? null, declared, reader);
  else if (problemOfPayload(null, declared)) {
    reader.report('missing-key', line.span, { key: 'with', owner: 'this line', help: `give ${subject}` });
  }
  return payload;
}

function checkValue(
  node: YamlNode,
  subject: string,
  check: Check,
  value: Json,
  declared: readonly Declared[],
  reader: Reader,
): void {
  const problem = check(value, declared);
  if (problem !== undefined) reader.report('scenario-value', node.span, { subject, problem });
}

/** Such a line is wrong on purpose. */
function expectsInvalid(line: YamlNode, reader: Reader): boolean {
  return reader.text(line, 'refused') === 'InvalidData';
}

/** What the line names, in each version of the workflow, or of any if that is not known. Reports it if there is none. */
function find(line: YamlNode, verb: keyof typeof verbs, workflow: string | undefined, reader: Reader): Found[] {
  const name = reader.text(line, verb) ?? '';
  const found = declarationsOf(name, verb, reader).filter((each) => each.workflow === (workflow ?? each.workflow));
  const versions = reader.namespaces
    .flatMap(({ workflows }) => workflows)
    .filter((each) => each.name.value === (workflow ?? each.name.value));
  // A workflow that is missing has been reported.
  if (found.length > 0 || versions.length === 0 || expectsInvalid(line, reader)) return found;

  const { noun, takenBy } = verbs[verb];
  const known = [...new Set(versions.flatMap(takenBy).map((event) => event.name.value))];
  const [other] = versions.flatMap((version) => eventOf(version, name) ?? []);
  const listed = known.length > 0 ? `it has ${listOf(known.map(quote), 'and')}` : 'it has none';
  const help = other ? useOf(other, verb) : (didYouMean(name, known) ?? listed);
  const { span } = fieldOf(line, verb) ?? line;
  reader.report('scenario-event', span, { workflow: workflow ?? 'the project', kind: noun, name, help });
  return found;
}

function useOf({ reply }: EventDeclaration, verb: keyof typeof verbs): string {
  if (reply) return 'that is a request: use "ask"';
  return verb === 'ask' ? 'that is an event: use "raise"' : 'no wait takes it by key: give one a "key", or use "raise"';
}

/** So that the event of a child needs no `workflow`. */
function soleTakerOf(event: string, reader: Reader): string | undefined {
  const [first, ...others] = new Set(declarationsOf(event, 'publish', reader).map(({ workflow }) => workflow));
  return others.length === 0 ? first : undefined;
}

function declarationsOf(name: string, verb: keyof typeof verbs, { namespaces }: Reader): Found[] {
  return namespaces.flatMap((namespace) =>
    namespace.workflows.flatMap((workflow) => {
      const event = eventOf(workflow, name);
      return event && verbs[verb].takenBy(workflow).includes(event)
        ? { workflow: workflow.name.value, event, namespace }
        : [];
    }),
  );
}
