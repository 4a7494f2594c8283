import { didYouMean, quote } from '../../runtime/data/words.js';
import type { Workflow } from '../model/project.js';
import type { Span, Token } from '../model/source.js';
import type { Entry } from '../model/value.js';
import { type Checking, notAnIdentifier } from './declarations.js';
import type { Scope } from './scope.js';
import { builtInNames, reservedWords } from './vocabulary.js';

const inSteps = 'to the steps of a running workflow';

/** Where each built-in name belongs, and what to do about it. */
const places = new Map<string, { belongs: string; help?: string }>([
  ['error', { belongs: 'in a "catch"', help: 'to use it later, "set" a variable in the "catch"' }],
  ['event', { belongs: 'in a handler or a "where"', help: 'to use what a "wait" took, bind it with "as"' }],
  ['outcome', { belongs: 'in a "finally"' }],
  ['env', { belongs: 'in the "http" of an activity', help: 'pass the value as input, or read it in an activity' }],
  ['secret', { belongs: 'in the "http" of an activity', help: 'a workflow stores its values; read it in an activity' }],
  [
    'input',
    {
      belongs:
        'to the steps, "search" or "queue" of a workflow, or the "http" or "queue" of an activity, that declares an "input" type',
    },
  ],
  ['state', { belongs: 'to the steps, handlers and "search" of a workflow that declares "state"' }],
  ...['workflow', 'now', 'uuid', 'random', 'patched'].map((name) => [name, { belongs: inSteps }] as const),
]);

/** Adds a variable to the scope. With `isKnown` false, the value that it names has a mistake. */
export function bind(name: Token, scope: Scope, checking: Checking, { isLet = false, isKnown = true } = {}): void {
  const isFree = isFreeToBind(name, scope, checking);
  if (!isFree) checking.repairs.replace(name, checking.repairs.unusedName(name.span));
  scope.variables.set(name.value, { name, isLet, isBroken: !isFree || !isKnown });
}

function isFreeToBind({ value: name, span }: Token, scope: Scope, checking: Checking): boolean {
  const help = reservedWords.has(name)
    ? 'it is a reserved word; choose another name'
    : builtInNames.has(name)
      ? 'it is a built-in name; choose another'
      : notAnIdentifier(name);
  const first = scope.find(name);
  if (help) {
    const isStateField = name.startsWith('state.');
    checking.report('invalid-name', span, {
      what: 'a variable',
      name,
      help: isStateField ? 'use "set" for state' : help,
    });
    checking.notes.skip(span);
  } else if (first) {
    checking.report('name-redeclared', span, { name, first: checking.notes.placeOf(first.name.span) });
  }
  return !help && !first;
}

/** Says why a name that is not in scope is not, unless that follows from another mistake. */
export function reportAbsent(name: string, span: Span, scope: Scope, { report, notes }: Checking): void {
  const place = places.get(name);
  const absence = scope.absences.get(name);
  if (notes.mayBeUnread(name) && (!place || name === 'state')) return;
  const isHidden = absence !== undefined && !builtInNames.has(name);
  const help = place || isHidden ? undefined : didYouMean(name, scope.names());
  const isUndeclared = place ? name === 'input' || name === 'state' : help === undefined;
  if (!isNewlyMissed(name, scope, isUndeclared)) return;
  if (isHidden) report('name-out-of-scope', span, { name, ...absence });
  else if (place) report('name-out-of-place', span, { name, ...place });
  else report('unknown-name', span, { name, help });
}

/** A missing declaration is one mistake however often its name is used. Any other is one for each step. */
function isNewlyMissed(name: string, scope: Scope, isUndeclared: boolean): boolean {
  const last = scope.missed.get(name);
  scope.missed.set(name, scope);
  return isUndeclared ? last === undefined : last !== scope;
}

/** Whether a key of `set` names something that can be set here. */
export function isSettable({ key }: Entry, scope: Scope, workflow: Workflow, checking: Checking): boolean {
  const { value: name, span } = key;
  const fields = workflow.state.map((field) => `state.${field.name.value}`);
  const [root = name] = name.split(/[.[]/);
  const variable = scope.find(root);
  const refuse = (reason: string, help: string): false => {
    checking.report('invalid-set', span, { name, reason, help });
    return false;
  };

  if (fields.includes(name)) return true;
  if (variable?.isBroken) return false;
  if (root === 'state') {
    const whole = fields.find((field) => name.startsWith(`${field}.`) || name.startsWith(`${field}[`));
    if (whole) return refuse('it is part of a value', `set all of it: ${whole}: "\${ { ...${whole}, … } }"`);
    if (fields.length === 0 && (checking.notes.mayBeUnread(root) || !isNewlyMissed(root, scope, true))) return false;
    if (name === 'state') return refuse('its fields are set one by one', 'write "state.name: value"');
    return refuse('"state" has no such field', didYouMean(name, fields) ?? 'declare it under "state"');
  }
  if (variable && !variable.isLet) {
    return refuse('it is not a "let" variable', 'a name of "as" or "forEach" keeps its value; copy it with "let"');
  }
  if (variable && root !== name)
    return refuse('it is part of a value', `set all of it: ${root}: "\${ { ...${root}, … } }"`);
  if (variable) {
    return (
      !scope.isReadOnly(name) || refuse('an undo sees the variables around it as read-only', 'use "state" for this')
    );
  }
  if (builtInNames.has(root)) return refuse(`${quote(root)} is read-only`, 'copy it to a variable with "let"');
  if (fields.includes(`state.${name}`)) return refuse('there is no such variable', `did you mean "state.${name}"?`);
  if (checking.notes.mayBeUnread(root)) return false;
  const absence = scope.absences.get(root);
  const help = absence ? undefined : didYouMean(name, scope.names());
  if (!isNewlyMissed(root, scope, help === undefined)) return false;
  return refuse(
    absence?.reason ?? 'there is no such variable',
    absence?.help ?? help ?? 'declare it first, with "let"',
  );
}
