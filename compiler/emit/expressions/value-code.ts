import { ts } from 'ts-morph';
import type { Retry, RetryPolicy } from '../../model/step.js';
import { partsOf, type Type } from '../../model/type.js';
import type { Entry, Expression, Value } from '../../model/value.js';
import { expressionsIn } from '../../model/walk.js';
import type { Role } from '../origin.js';
import { call, type Doc, list, mark, object } from '../printer/doc.js';
import { json, key, literal, properties, templateText } from '../printer/literals.js';
import type { Environment } from './environment.js';
import { expressionCode } from './expression-code.js';
import { isNegation, syntaxOf, withoutParentheses } from './syntax.js';
import { isInherited } from './traits.js';

/** A value that the runtime takes. `subject` names its place in a message, and `type` is what is declared there. */
export function slotCode(value: Value, environment: Environment, subject: string, type?: Type): Doc {
  const declared = type && { type, table: environment.types.table };
  return write(value, environment, { role: { kind: 'slot', subject, declared }, isCopied: true, type });
}

/** A value that expressions may go on to read. */
export function valueCode(value: Value, environment: Environment, place: Pick<Place, 'role' | 'keepsWords'> = {}): Doc {
  const code = write(value, environment, place);
  const bare = environment.needsBareObjects && holdsMap(value) ? call(environment.module.helper('bare'), code) : code;
  const isOnlyCompared = place.role !== undefined && 'cases' in place.role;
  const retained = isOnlyCompared ? [] : (environment.retainedBy?.(value) ?? []);
  // A comma leaves the value's type and its narrowings as they are, which a call around it would not.
  return retained.length > 0 ? ['(', call('$.retain', ...retained.map(literal)), ', ', bare, ')'] : bare;
}

export function conditionCode(condition: Value, environment: Environment): Doc {
  const code = write(condition, environment, { role: { kind: 'condition' } });
  // TypeScript would take one branch to be dead, and check it by other rules.
  return isBooleanLiteral(condition) ? call(environment.module.helper('widen'), code) : code;
}

export function negatedCode(condition: Value, environment: Environment): Doc {
  if (condition.kind !== 'expression') return ['!', conditionCode(condition, environment)];
  const { root } = syntaxOf(condition);
  if (isNegation(root)) {
    return mark({ kind: 'value', value: condition }, expressionCode(condition, environment, { part: root.operand }));
  }
  const code = conditionCode(condition, environment);
  return ts.isLeftHandSideExpression(root) ? ['!', code] : ['!(', code, ')'];
}

/** The text of a `log` or a `stage`, where a lone expression is read as a template. */
export function textCode(text: Value, environment: Environment, subject: string): Doc {
  if (text.kind === 'literal') return literal(String(text.value));
  return text.kind === 'expression' ? templateCode([text], environment) : slotCode(text, environment, subject);
}

export function templateCode(
  parts: readonly (string | Expression)[],
  environment: Environment,
  convert: (part: Expression, code: Doc) => Doc = (_, code) => code,
): Doc {
  const pieces = parts.map((part) => {
    if (typeof part === 'string') return templateText(part);
    const code = expressionCode(part, environment, { staysOnOneLine: true });
    return ['${', convert(part, mark({ kind: 'value', value: part, role: { kind: 'templatePart' } }, code)), '}'];
  });
  return ['`', pieces, '`'];
}

export function retryCode(retry: Retry, environment: Environment): Doc {
  return retry.length > 1 ? list(retry.map((one) => policyCode(one, environment))) : policyCode(retry[0], environment);
}

function policyCode(policy: RetryPolicy, environment: Environment): Doc {
  const setting = (name: 'attempts' | 'delay' | 'backoff' | 'maxDelay' | 'jitter'): Doc | undefined =>
    policy[name] && slotCode(policy[name], environment, `"${name}"`);
  return object(
    properties({
      attempts: setting('attempts'),
      delay: setting('delay'),
      backoff: setting('backoff'),
      maxDelay: setting('maxDelay'),
      jitter: setting('jitter'),
      only: policy.only && json(policy.only.map((name) => name.value)),
      except: policy.except && json(policy.except.map((name) => name.value)),
      whenExhausted: policy.hold && literal('hold'),
    }),
  );
}

/** A value as the body of an arrow function, where a brace would open a block. */
export function asArrowBody(value: Value, code: Doc): Doc {
  const opensWithBrace = value.kind === 'expression' && syntaxOf(value).root.getText().startsWith('{');
  return value.kind === 'map' || opensWithBrace ? ['(', code, ')'] : code;
}

export function isBooleanLiteral(value: Value): boolean {
  if (value.kind === 'literal') return typeof value.value === 'boolean';
  const kind = value.kind === 'expression' && withoutParentheses(syntaxOf(value).root).kind;
  return kind === ts.SyntaxKind.TrueKeyword || kind === ts.SyntaxKind.FalseKeyword;
}

interface Place {
  readonly role?: Role | undefined;
  readonly isCopied?: boolean | undefined;
  readonly type?: Type | undefined;
  /** A word keeps its own type, and so fits an enum that has it. */
  readonly keepsWords?: boolean | undefined;
}

function write(value: Value, environment: Environment, place: Place): Doc {
  const code = mark({ kind: 'value', value, role: place.role }, spell(value, environment, place));
  return place.keepsWords && isWord(value) ? call(environment.module.helper('exact'), code) : code;
}

function spell(value: Value, environment: Environment, { isCopied = false, type, keepsWords }: Place): Doc {
  const expected = type && environment.types.table.resolve(type);
  switch (value.kind) {
    case 'literal':
      return literal(value.value);
    case 'expression':
      if (expected && holdsEnum(expected, environment)) expectEnumIn(value, environment);
      return expressionCode(value, environment, { isCopied });
    case 'template':
      return templateCode(value.parts, environment);
    case 'list': {
      const item = expected?.kind === 'array' ? expected.item : undefined;
      return list(value.items.map((part) => write(part, environment, { isCopied, keepsWords, type: item })));
    }
    case 'map': {
      const fields = expected?.kind === 'object' ? expected.fields : [];
      const types = new Map(fields.map((field) => [field.name.value, field.type]));
      const given = value.entries.map((entry) =>
        entryCode(entry, environment, { isCopied, keepsWords, type: types.get(entry.key.value) }),
      );
      // TypeScript would otherwise hold the inherited `valueOf` against an optional field of that name.
      const absent = fields
        .filter(({ name, optional }) => optional && isInherited(name.value))
        .filter(({ name }) => !value.entries.some((entry) => entry.key.value === name.value));
      return object([...given, ...absent.map(({ name }) => `${key(name.value)}: undefined`)]);
    }
  }
}

function entryCode({ key: name, value }: Entry, environment: Environment, place: Place): Doc {
  const code = write(value, environment, place);
  const isShorthand = value.kind === 'expression' && value.code.trim() === name.value;
  if (isShorthand && environment.codeOf(name.value) === name.value) return code;
  return [mark({ kind: 'key', token: name }, key(name.value)), ': ', code];
}

export function expectEnumIn(value: Value, environment: Environment): void {
  for (const expression of expressionsIn(value)) {
    for (const { text } of syntaxOf(expression).free) environment.expectEnum?.(text);
  }
}

function holdsEnum(type: Type, { types: { table } }: Environment): boolean {
  // A set is read to its end, so this also reaches what is added on the way.
  const reached = new Set([type]);
  for (const part of reached) {
    if (part.kind === 'literal' && part.value !== null) return true;
    if (part.kind === 'jsonSchema' && table.literalsOf(part)) return true;
    for (const inner of partsOf(part)) reached.add(table.resolve(inner));
  }
  return false;
}

/** A fixed text, or a choice among some. */
function isWord(value: Value): boolean {
  if (value.kind === 'literal') return typeof value.value === 'string';
  return value.kind === 'expression' && isChoiceOfWords(syntaxOf(value).root);
}

function isChoiceOfWords(written: ts.Expression): boolean {
  const node = withoutParentheses(written);
  if (!ts.isConditionalExpression(node)) return ts.isStringLiteralLike(node);
  return isChoiceOfWords(node.whenTrue) && isChoiceOfWords(node.whenFalse);
}

function holdsMap(value: Value): boolean {
  return value.kind === 'map' || (value.kind === 'list' && value.items.some(holdsMap));
}
