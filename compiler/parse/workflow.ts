import { invalidStep, invalidType, invalidValue } from '../model/invalid.js';
import type { EventDeclaration, Schedule, SearchField, StateField, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import { withKeysIndented } from './indentation.js';
import { parseQueueUse } from './queue.js';
import { entriesOf, nameOf, optional, type Reading } from './reading.js';
import { readShape, type Shape } from './shape.js';
import { descriptionOf, parseBoundary, parseBranches, parseSteps } from './step.js';
import { settlePairs } from './step-keys.js';
import { parseOptionalType, parsePayloadType, parseType } from './type.js';
import { parseText, parseValue } from './value.js';
import { tokenOf, toPlain, type YamlEntry, type YamlNode } from './yaml/node.js';

/** A signature, in a released file, stands for a workflow that the frozen one runs or sends to, and has no steps. */
export function parseWorkflow(shape: Shape, name: Token, isSignature: boolean, reading: Reading): Workflow {
  if (!shape.has('steps') && !isSignature && shape.whole) {
    reading.report('missing-key', name.span, { key: 'steps', owner: 'a workflow' });
  }
  const unknown = shape.whole ? undefined : invalidType(name.span);
  const input = parseOptionalType(shape.get('input'), reading) ?? unknown;
  const output = parseOptionalType(shape.get('output'), reading) ?? unknown;
  const forSteps = { ...reading, declares: { input: input !== undefined, output: output !== undefined } };
  const state = shape.get('state');
  settlePairs(shape, reading);
  const requests = withKeysIndented(entriesOf(shape.get('requests'), reading), 'request', reading);

  const workflow: Workflow = {
    name,
    version: Number(shape.read('version', toPlain) ?? 1),
    ...optional('description', descriptionOf(shape)),
    ...optional('input', input),
    ...optional('output', output),
    ...optional(
      'instanceId',
      shape.read('instanceId', (node) => parseText(node, reading)),
    ),
    ...optional(
      'queue',
      shape.read('queue', (node) => parseQueueUse(node, reading)),
    ),
    ...optional(
      'search',
      shape.read('search', (node) => entriesOf(node, reading).map((entry) => parseSearchField(entry, reading))),
    ),
    events: [
      ...entriesOf(shape.get('events'), reading).map((entry) => parseEvent(entry, reading)),
      ...requests.map((entry) => parseRequest(entry, reading)),
    ],
    state: withKeysIndented(entriesOf(state, reading), 'stateField', reading).map((entry) =>
      parseStateField(entry, reading),
    ),
    handlers: parseBranches(shape.get('handlers'), forSteps).map(({ name: event, steps }) => ({ event, steps })),
    ...optional(
      'schedule',
      shape.read('schedule', (node) => parseSchedule(node, reading)),
    ),
    steps: shape.read('steps', (node) => parseSteps(node, forSteps)) ?? (isSignature ? [] : [invalidStep(name.span)]),
    stopOnUndoFailure: shape.read('stopOnUndoFailure', toPlain) === true,
    ...parseBoundary(shape, forSteps),
  };
  reading.notes.keys.set(workflow, shape.keySpans());
  return workflow;
}

function parseEvent({ key, value }: YamlEntry, reading: Reading): EventDeclaration {
  return { name: tokenOf(key), ...optional('payload', parsePayloadType(value, reading)) };
}

function parseRequest({ key, value }: YamlEntry, reading: Reading): EventDeclaration {
  const shape = readShape(value, 'request', reading);
  const unknown = shape.whole ? undefined : invalidType(key.span);
  return {
    name: tokenOf(key),
    ...optional('payload', parseOptionalType(shape.get('input'), reading) ?? unknown),
    reply: optional('output', parseOptionalType(shape.get('output'), reading) ?? unknown),
  };
}

function parseStateField({ key, value }: YamlEntry, reading: Reading): StateField {
  const shape = readShape(value, 'stateField', reading);
  return {
    name: tokenOf(key),
    type: shape.read('type', (node) => parseType(node, reading)) ?? invalidType(value.span),
    initial: shape.read('initial', (node) => parseValue(node, reading)) ?? invalidValue(value.span),
  };
}

function parseSearchField({ key, value }: YamlEntry, reading: Reading): SearchField {
  const name = tokenOf(key);
  if (value.kind !== 'map') return { name, value: parseValue(value, reading) };
  const shape = readShape(value, 'searchField', reading);
  const type = nameOf(shape.get('type'));
  const given = shape.read('value', (node) => parseValue(node, reading));
  return type && given ? { name, type, value: given } : { name, value: invalidValue(value.span) };
}

function parseSchedule(node: YamlNode, reading: Reading): Schedule | undefined {
  const shape = readShape(node, 'schedule', reading);
  const cron = nameOf(shape.get('cron'));
  if (!cron || !shape.whole) return undefined;
  return {
    span: node.span,
    cron,
    ...optional('timezone', nameOf(shape.get('timezone'))),
    ...optional(
      'input',
      shape.read('input', (input) => parseValue(input, reading)),
    ),
    overlap: shape.read('overlap', toPlain) === 'allow' ? 'allow' : 'skip',
  };
}
