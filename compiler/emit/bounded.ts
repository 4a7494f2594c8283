import { ts } from 'ts-morph';
import { globalMembers, pureFunctions } from '../check/vocabulary.js';
import {
  byName,
  type Declarations,
  type Definition,
  errorsNamedBy,
  expressionsOf,
  usedInTurns,
} from '../compat/uses.js';
import { carriedTypesOf } from '../model/events.js';
import type { Namespace } from '../model/project.js';
import type { Step } from '../model/step.js';
import { partsOf, type Type } from '../model/type.js';
import type { Expression } from '../model/value.js';
import { bodiesOf, expressionsIn, stepsIn, stepsOf, valuesOfQueue } from '../model/walk.js';
import { jumpOf, kindOf, ownValuesOf, referencesOf, waitOf } from '../steps/lookup.js';
import { syntaxOf } from './expressions/syntax.js';

const linearMethods = new Set(
  `at charAt charCodeAt codePointAt concat endsWith startsWith slice substr substring toLowerCase toUpperCase trim trimEnd
  trimStart toExponential toFixed toPrecision toString valueOf entries flat keys toReversed toSpliced values with`.split(
    /\s+/,
  ),
);

/** Their time can be the product of the lengths of two values, or grow with a number. */
const linearWithLiterals = new Set('includes indexOf lastIndexOf join split padStart padEnd'.split(' '));
const largestLiteral = 1000;

const linearFunctions = [
  ...pureFunctions,
  ...'now uuid random patched String Number Boolean parseInt parseFloat encodeURIComponent'.split(' '),
];

const patternKeyword = /"(?:pattern|patternProperties)":/;
const slowKeyword = /"(?:pattern|patternProperties|format|uniqueItems)":/;

/** See `Workflow.checksPatterns`. */
export function checksPatterns(definition: Definition): boolean {
  const { activities, errors, types } = checkedInTurns(definition);
  const checked = [...activities.map(({ output }) => output), ...errors.map(({ data }) => data)];
  // Which of the named types those refer to is not worked out.
  return (
    activities.length > 0 && [...checked, ...types.map(({ type }) => type)].some((type) => has(patternKeyword, type))
  );
}

/** A turn checks only the errors that it raises itself. */
function checkedInTurns(definition: Definition): Namespace {
  const { workflow, declarations } = definition;
  const named = errorsNamedBy(definition);
  const errors = byName([...declarations.errors.values()].filter(({ name }) => named.has(name.value)));
  return usedInTurns({ workflow, declarations: { ...declarations, errors } });
}

/** The names of those whose queue's `key` or `priority` may hang. */
export type SlowToQueue = Readonly<Record<'activities' | 'workflows', ReadonlySet<string>>>;

/** In any of the namespaces, since the `queue` that applies need not be the one that the caller was frozen with. */
export function slowToQueue(namespaces: readonly Declarations[]): SlowToQueue {
  const among = (kind: keyof SlowToQueue): Set<string> => {
    const users = namespaces.flatMap((namespace) => [...namespace[kind].values()]);
    const slow = users.filter(({ queue }) => !valuesOfQueue(queue).flatMap(expressionsIn).every(isQuick));
    return new Set(slow.map(({ name }) => name.value));
  };
  return { activities: among('activities'), workflows: among('workflows') };
}

/** See `Workflow.isBounded`. It allows only what is known to be quick, so a new construct starts out unbounded. */
export function isBounded(definition: Definition, slow = slowToQueue([definition.declarations])): boolean {
  const { workflow } = definition;
  // One turn may give a handler every unread event, and cannot pause among them.
  if (workflow.handlers.length > 0 || ![...stepsOf(workflow)].every(isBoundedLoop)) return false;

  const used = checkedInTurns(definition);
  const workflows = [workflow, ...used.workflows];
  const expressions = [
    ...expressionsOf(workflow),
    ...workflows.flatMap(({ instanceId }) => (instanceId ? expressionsIn(instanceId) : [])),
  ];
  const types = [
    ...used.types.map(({ type }) => type),
    ...used.errors.map(({ data }) => data),
    ...used.activities.flatMap(({ input, output }) => [input, output]),
    ...workflows.flatMap((one) => [one.input, one.output, ...carriedTypesOf(one)]),
    ...workflow.state.map(({ type }) => type),
  ];
  return (
    !types.some((type) => has(slowKeyword, type)) &&
    !used.activities.some(({ name }) => slow.activities.has(name.value)) &&
    !workflows.some(({ name }) => slow.workflows.has(name.value)) &&
    expressions.every(isQuick)
  );
}

/** True of any other step. */
function isBoundedLoop(step: Step): boolean {
  if (kindOf(step).flow.is !== 'loop') return true;
  return alwaysWaits(bodiesOf(step).flat()) && ![...stepsIn(bodiesOf(step))].some(searches);
}

/** Whether each way through the steps comes to one at which the turn can pause, or leaves the loop. */
function alwaysWaits(steps: readonly Step[]): boolean {
  for (const step of steps) {
    const isCertain = !(step.guard ?? step.catch ?? step.onTimeout);
    const waits = kindOf(step).flow.is === 'sequence' ? alwaysWaits(bodiesOf(step).flat()) : waitOf(step) !== undefined;
    if (isCertain && waits) return true;
    if ([...stepsIn([[step]])].some((inner) => jumpOf(inner) === 'nextIteration')) return false;
  }
  return false;
}

/** Whether it may go through all the unread events, or be checked again after each turn of every other branch. */
function searches(step: Step): boolean {
  const waitsFor = waitOf(step);
  if (!referencesOf(step).events?.length) return waitsFor === 'condition';
  return waitsFor === undefined || ownValuesOf(step).length > 0;
}

function isQuick(expression: Expression): boolean {
  return syntaxOf(expression).nodes.every(isLinear);
}

function isLinear(node: ts.Node): boolean {
  if (ts.isArrowFunction(node) || ts.isRegularExpressionLiteral(node)) return false;
  if (!ts.isCallExpression(node)) return true;
  const callee = node.expression;
  if (ts.isIdentifier(callee)) return linearFunctions.includes(callee.text);
  if (!ts.isPropertyAccessExpression(callee)) return false;
  const { expression: owner, name } = callee;
  if (linearMethods.has(name.text)) return true;
  if (linearWithLiterals.has(name.text)) return node.arguments.every(isSmallLiteral);
  return ts.isIdentifier(owner) && !!globalMembers.get(owner.text)?.includes(name.text);
}

function isSmallLiteral(node: ts.Node): boolean {
  if (ts.isNumericLiteral(node)) return Number(node.text) <= largestLiteral;
  return ts.isStringLiteralLike(node) && node.text.length <= largestLiteral;
}

/** A named type is judged by itself. */
function has(keyword: RegExp, type: Type | undefined): boolean {
  if (type?.kind === 'jsonSchema') return keyword.test(JSON.stringify(type.schema));
  return type !== undefined && partsOf(type).some((part) => has(keyword, part));
}
