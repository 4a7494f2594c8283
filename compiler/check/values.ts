import { parseDuration } from '../../runtime/data/duration.js';
import { isInvalid } from '../model/invalid.js';
import type { Span } from '../model/source.js';
import type { Value } from '../model/value.js';
import type { Checking } from './declarations.js';
import { checkExpression } from './expression.js';
import { namesIn } from './expression-syntax.js';
import { isDuration, isInstanceId, isTime } from './literals.js';
import type { Scope } from './scope.js';

type Check = (value: Value | undefined, scope: Scope, checking: Checking) => void;

export const checkValue: Check = (value, scope, checking) => {
  if (!value) return;
  checkEscapes(value, scope, checking);
  if (value.kind === 'literal') warnOfBareName(value, scope, checking);
  else if (value.kind === 'expression') checkExpression(value, scope, checking);
  else if (value.kind === 'list') for (const item of value.items) checkValue(item, scope, checking);
  else if (value.kind === 'map') for (const entry of value.entries) checkValue(entry.value, scope, checking);
  else for (const part of value.parts) if (typeof part !== 'string') checkExpression(part, scope, checking);
};

export const checkCondition: Check = (condition, scope, checking) => {
  checkValue(condition, scope, checking);
  if (!condition || !(isInvalid(condition) || checking.repairs.changes(condition))) return;
  const paths = checking.notes.textAt(condition.span).match(/[\p{ID_Continue}$.]+/gu);
  for (const path of paths ?? []) scope.tested.add(path.replace(/\.length$/, ''));
};

function textCheck(accepts: (text: string, span: Span, checking: Checking) => boolean): Check {
  return (value, scope, checking) => {
    if (value?.kind !== 'literal') checkValue(value, scope, checking);
    else if (!accepts(String(value.value), value.span, checking)) checking.repairs.poison(value);
  };
}

export const checkTime = textCheck(isTime);

export const checkInstanceId: Check = (value, scope, checking) => {
  textCheck(isInstanceId)(value, scope, checking);
  if (value?.kind === 'literal') warnOfBareName(value, scope, checking);
};

export const checkDuration: Check = (value, scope, checking) => {
  textCheck(isDuration)(value, scope, checking);
  if (value?.kind !== 'template' || typeof value.parts.at(-1) !== 'string') return;
  // A unit that is written out is known now, whatever number or duration comes before it.
  const filled = (hole: string): string => value.parts.map((part) => (typeof part === 'string' ? part : hole)).join('');
  const isPossible = ['1', '1s', '1m', 'P1', 'PT1'].some((hole) => parseDuration(filled(hole)) !== undefined);
  const holes = value.parts.filter((part) => typeof part !== 'string').length;
  if (!isPossible && holes === 1 && !isDuration(filled('${ … }'), value.span, checking)) checking.repairs.poison(value);
};

export function isVisible(name: string, scope: Scope): boolean {
  return scope.find(name) !== undefined || scope.provides(name);
}

function checkEscapes(value: Value, scope: Scope, { notes, report }: Checking): void {
  for (const escaped of notes.escapes.get(value) ?? []) {
    const names = namesIn(escaped);
    if (names.length > 0 && names.every(({ name }) => isVisible(name, scope))) {
      report('probable-price', escaped.span, { code: escaped.code });
    }
  }
}

/** `input.id`, `$input.id` and `{{ input.id }}`, as other tools would read them. */
const bareName = /^(?:\$|\{\{? *)?([a-z]\w*)(?:\.[a-z]\w*)+(?: *\}\}?)?$/i;

function warnOfBareName({ value, span }: Value & { kind: 'literal' }, scope: Scope, { report }: Checking): void {
  const [text, root] = (typeof value === 'string' && bareName.exec(value)) || [];
  const isData = root === 'input' || root === 'state' || scope.find(root ?? '') !== undefined;
  if (text && root && isData && isVisible(root, scope)) report('probable-expression', span, { text });
}
