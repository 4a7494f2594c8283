import { closest } from '../../runtime/data/words.js';
import { invalidStep, invalidValue } from '../model/invalid.js';
import type { Span } from '../model/source.js';
import type { Boundary, Branch, Catch, Modifiers, Step, StepKind } from '../model/step.js';
import type { Value } from '../model/value.js';
import { entriesOf, nameOf, namesOf, optional, type Reading } from './reading.js';
import { parseRetry } from './retry.js';
import { keysOf, readShape, type Shape } from './shape.js';
import {
  belongsBeside,
  drop,
  type Kind,
  keysBeside,
  kindNames,
  kindsAmong,
  settleKeys,
  settlePairs,
} from './step-keys.js';
import { isExact, parseCondition, parseEntries, parseText, parseValue } from './value.js';
import {
  isEmpty,
  isNull,
  tokenOf,
  toPlain,
  type YamlEntry,
  type YamlMap,
  type YamlNode,
  type YamlScalar,
} from './yaml/node.js';
import { losesSpelling } from './yaml/spelling.js';

export interface StepReading extends Reading {
  /** Where the workflow has no input, or no output, `null` is the same as an empty value. */
  readonly carries: { readonly return: boolean; readonly continueAsNew: boolean };
}

/** The steps have no ids yet: `assignIds` gives them once the whole workflow is known. */
export function parseSteps(node: YamlNode, reading: StepReading): Step[] {
  if (node.kind !== 'list') return [invalidStep(node.span)];
  return joinStrays(node.items, reading).map((item) => parseStep(item, reading));
}

/** A needless "-" is one mistake, though it leaves two steps that each lack a key. */
function joinStrays(items: readonly YamlNode[], { report }: Reading): YamlNode[] {
  const joined: YamlNode[] = [];
  const keysIn = ({ entries }: YamlMap): string[] => entries.map(({ key }) => key.text);
  for (const item of items) {
    const above = joined.at(-1);
    if (above?.kind === 'map' && item.kind === 'map' && belongsBeside(keysIn(item), keysIn(above))) {
      report('no-step-kind', item.span, { key: keysIn(item)[0], kinds: kindNames });
      joined[joined.length - 1] = { ...above, entries: [...above.entries, ...item.entries] };
    } else {
      joined.push(item);
    }
  }
  return joined;
}

export function parseBoundary(shape: Shape, reading: StepReading): Boundary {
  const steps = (node: YamlNode): Step[] => parseSteps(node, reading);
  const value = (node: YamlNode): Value => parseValue(node, reading);
  return {
    ...optional('timeout', shape.read('timeout', value)),
    ...optional('deadline', shape.read('deadline', value)),
    ...optional('onTimeout', shape.read('onTimeout', steps)),
    ...optional(
      'catch',
      shape.read('catch', (node) => parseCatch(node, reading)),
    ),
    ...optional('finally', shape.read('finally', steps)),
  };
}

function parseStep(node: YamlNode, reading: StepReading): Step {
  const jump = node.kind === 'scalar' ? parseBareJump(node, reading) : undefined;
  if (jump) return jump;
  const shape = readShape(node, 'step', reading, likelyKeys);
  const kind = settleKind(shape, node.span, reading);
  const span = shape.entries.get(kind ?? '')?.key.span ?? node.span;
  const own = kind && settleKeys(shape, kind, reading) ? parseKind(shape, kind, span, reading) : undefined;
  if (!own) {
    reading.notes.skip(node.span);
    return invalidStep(node.span);
  }
  const step: Step = {
    ...own,
    id: '',
    span,
    ...optional('writtenId', nameOf(shape.get('id'))),
    ...optional('description', descriptionOf(shape)),
    ...parseModifiers(shape, own.kind, reading),
    ...((!shape.whole || shape.guessed.has(own.kind)) && { invalid: true }),
  };
  reading.notes.keys.set(step, shape.keySpans());
  return step;
}

const bareJumps = ['break', 'continue', 'return'] as const;

function parseBareJump({ text, span }: YamlScalar, { report }: Reading): Step | undefined {
  const kind = bareJumps.find((jump) => jump === text || closest(text, [jump], 2));
  if (!kind || kind === text) return kind && { kind, id: '', span };
  report('unknown-key', span, { key: text, owner: 'a step', keys: [], meant: kind });
  return { kind, id: '', span, invalid: true };
}

export function descriptionOf(shape: Shape): string | undefined {
  const node = shape.get('description');
  return node?.kind === 'scalar' && !isNull(node) ? node.text : undefined;
}

function likelyKeys(written: ReadonlySet<string>): string[] {
  const [kind] = kindsAmong([...written]);
  return kind && kind !== 'stage' && kind !== 'do' ? keysBeside(kind) : keysOf('step');
}

function settleKind(shape: Shape, span: Span, reading: Reading): Kind | undefined {
  const keys = [...shape.entries.keys()];
  const [first, second] = kindsAmong(keys);
  const keyOf = (kind: Kind): string => (kind === 'if' ? 'then' : kind);
  const isSure = shape.whole && shape.guessed.size === 0;
  const guard = shape.entries.get('if');
  if (first && second) {
    const at = shape.entries.get(keyOf(second))?.key.span ?? span;
    if (!shape.guessed.has(keyOf(first)) && !shape.guessed.has(keyOf(second))) {
      reading.report('two-step-kinds', at, { first: keyOf(first), second: keyOf(second) });
    }
    return undefined;
  }
  if (first === 'stage' && !shape.whole) return undefined;
  if (first === 'do' && shape.has('in')) {
    if (isSure) reading.report('missing-key', span, { key: 'forEach', owner: 'a step with "in" and "do"' });
    return undefined;
  }
  if (!first && isSure) {
    if (guard) reading.report('missing-key', guard.key.span, { key: 'then', owner: '"if"', help: guardHelp });
    else reading.report('no-step-kind', span, { key: keys[0], kinds: kindNames });
  }
  return first;
}

const guardHelp = 'add "then" with its steps, or put the step that it guards beside it, with no "-"';

function parseKind(shape: Shape, kind: Kind, span: Span, reading: StepReading): StepKind | undefined {
  settlePairs(shape, reading);
  const node = shape.get(kind) ?? { kind: 'invalid', span };
  const name = nameOf(node);
  const value = (key: string): Value | undefined => shape.read(key, (given) => parseValue(given, reading));
  const text = (key: string): Value | undefined => shape.read(key, (given) => parseText(given, reading));
  const steps = (key: string): Step[] | undefined => shape.read(key, (given) => parseSteps(given, reading));
  const flag = (key: string): boolean => shape.read(key, toPlain) === true;
  // With one of these unreadable, what the step gives, or means, is not known.
  if (['detach', 'error', 'cases'].some((key) => shape.get(key)?.kind === 'invalid')) return undefined;

  switch (kind) {
    case 'call':
      return (
        name && {
          kind,
          activity: name,
          ...optional('with', value('with')),
          ...optional('attemptTimeout', value('attemptTimeout')),
        }
      );
    case 'run':
      return (
        name && {
          kind,
          workflow: name,
          ...optional('with', value('with')),
          ...optional('instanceId', text('instanceId')),
          detach: flag('detach'),
        }
      );
    case 'wait':
    case 'discard': {
      const where = shape.read('where', (given) => parseCondition(given, reading));
      const events = namesOf(node);
      return events.length > 0 ? { kind, events, list: node.kind === 'list', ...optional('where', where) } : undefined;
    }
    case 'waitUntil':
      return { kind, condition: parseCondition(node, reading) };
    case 'sleep':
      return { kind, duration: parseValue(node, reading) };
    case 'sleepUntil':
      return { kind, time: parseValue(node, reading) };
    case 'send': {
      const workflow = nameOf(shape.get('workflow'));
      const rest = { ...optional('with', value('with')), ...optional('orStart', value('orStart')) };
      return name && workflow && { kind, event: name, workflow, to: text('to') ?? invalidValue(span), ...rest };
    }
    case 'if':
      return {
        kind,
        condition: parseCondition(node, reading),
        body: steps('then') ?? [],
        ...optional('else', steps('else')),
      };
    case 'switch': {
      const cases = shape.get('cases');
      const entries = cases?.kind === 'map' ? cases.entries : [];
      const rest = entries.find(({ key }) => key.source === 'else')?.key;
      if (rest && !shape.has('else')) {
        const help = 'indent it as far as "cases"; for the text itself, put it in quotes';
        reading.report('misplaced-key', rest.span, { key: 'else', place: 'among the "cases"', help });
        return undefined;
      }
      if (!entries.every(({ key }) => isExact(key, reading.report)) || !areDistinct(entries, reading)) return undefined;
      return {
        kind,
        value: parseValue(node, reading),
        cases: entries.map(({ key, value: body }) => ({
          match: { value: key.value, span: key.span },
          steps: parseSteps(body, reading),
        })),
        ...optional('else', steps('else')),
      };
    }
    case 'forEach':
      if (!shape.has('collect') && shape.has('as')) {
        const why = {
          place: 'on a "forEach" with no "collect"',
          help: 'say what each iteration gives: "collect: ${ value }"',
        };
        drop(shape, 'as', reading, shape.whole ? why : undefined);
      }
      return (
        name && {
          kind,
          item: name,
          in: value('in') ?? invalidValue(span),
          ...optional('index', nameOf(shape.get('index'))),
          ...optional('concurrency', value('concurrency')),
          ...optional('collect', value('collect')),
          body: steps('do') ?? [],
        }
      );
    case 'while':
      return { kind, condition: parseCondition(node, reading), body: steps('do') ?? [] };
    case 'break':
    case 'continue':
      return { kind };
    case 'parallel':
    case 'race':
      return node.kind === 'map' ? { kind, branches: parseBranches(node, reading) } : undefined;
    case 'do':
      return { kind, body: parseSteps(node, reading) };
    case 'saga':
      return { kind, body: parseSteps(node, reading), stopOnUndoFailure: flag('stopOnUndoFailure') };
    case 'let':
    case 'set':
      return node.kind === 'map' ? { kind, entries: parseEntries(node, reading) } : undefined;
    case 'return':
    case 'continueAsNew':
      return (reading.carries[kind] ? isEmpty(node) : isNull(node))
        ? { kind }
        : { kind, value: parseValue(node, reading) };
    case 'fail':
      return {
        kind,
        message: parseText(node, reading),
        ...optional('error', nameOf(shape.get('error'))),
        ...optional('data', value('data')),
      };
    case 'log':
    case 'stage':
      return { kind, text: parseText(node, reading) };
  }
}

/** Cases keep their YAML types, so `1.1` and `1.10` would be one. */
function areDistinct(cases: readonly YamlEntry[], { report }: Reading): boolean {
  const seen = new Map<unknown, YamlScalar>();
  for (const { key } of cases) {
    const first = seen.get(key.value);
    seen.set(key.value, key);
    if (!first) continue;
    const respelt = losesSpelling(key) ? key : first;
    report('lost-spelling', respelt.span, respelt);
    return false;
  }
  return true;
}

function parseModifiers(shape: Shape, kind: Kind, reading: StepReading): Modifiers {
  const on = shape.read('compensateOn', toPlain) === 'attempt' ? 'attempt' : 'success';
  const undo = shape.read('compensate', (node) => parseSteps(node, reading));
  return {
    ...(kind !== 'if' &&
      optional(
        'guard',
        shape.read('if', (node) => parseCondition(node, reading)),
      )),
    ...(kind !== 'stage' &&
      optional(
        'stage',
        shape.read('stage', (node) => parseText(node, reading)),
      )),
    ...optional(
      'retry',
      shape.read('retry', (node) => parseRetry(node, reading)),
    ),
    ...(undo && { compensate: { steps: undo, on } }),
    ...optional('as', nameOf(shape.get('as'))),
    ...parseBoundary(shape, reading),
  };
}

function parseCatch(node: YamlNode, reading: StepReading): Catch | undefined {
  if (node.kind === 'invalid') return undefined;
  if (node.kind !== 'map') return { byName: [], else: parseSteps(node, reading) };
  const branches = parseBranches(node, reading);
  const rest = branches.find(({ name }) => name.value === 'else');
  return { byName: branches.filter((branch) => branch !== rest), ...optional('else', rest?.steps) };
}

export function parseBranches(node: YamlNode | undefined, reading: StepReading): Branch[] {
  return entriesOf(node, reading).map(({ key, value }) => ({ name: tokenOf(key), steps: parseSteps(value, reading) }));
}
