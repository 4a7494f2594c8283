import { exitsOfList, isAlwaysTrue } from '../../check/flow.js';
import type { Step, StepOf } from '../../model/step.js';
import type { Value } from '../../model/value.js';
import { bodiesOf, stepsIn } from '../../model/walk.js';
import {
  assignmentsBy,
  declarationsBy,
  isConcurrentLoop,
  iterationOf,
  jumpsInLoop,
  kindOf,
} from '../../steps/lookup.js';
import { keyOf, prefixesOf, targetOf } from '../expressions/references.js';
import { negatedCode, slotCode, valueCode } from '../expressions/value-code.js';
import { Facts, newCause } from '../flow/facts.js';
import type { Later } from '../flow/later.js';
import { constant, type Variable } from '../flow/scope.js';
import { combine, listsOfCatch, type Usage, usageOfKind, usageOfSteps, usageOfValues } from '../flow/usage.js';
import { block as braces, call, type Doc, parenthesized } from '../printer/doc.js';
import { type Block, type NativeLoop, namesIn } from './block.js';
import { sharing } from './branches.js';
import { assume, generator, openClosure, parameterList } from './closure.js';
import { neverReturns, type Site } from './layer.js';
import { noOutputs, receive, resultOf } from './outputs.js';
import { evaluateAt, writeSteps } from './steps.js';

interface Iteration {
  readonly usage: Usage;
  /** The item, and the index if there is one. */
  readonly parameters: readonly Variable[];
  readonly afterBody: Later;
}

/** Whether it goes through a list with a branch for each item, and not with a native `for`. */
export function iteratesInBranches(step: Step): boolean {
  const iteration = iterationOf(step);
  return !!iteration && (isConcurrentLoop(step) || !!iteration.result || jumpsFromClosure(bodiesOf(step).flat()));
}

export function writeForEach(block: Block, step: StepOf<'forEach'>, site: Site, later: Later): void {
  const { concurrency, collect } = step;
  const usage = combine(usageOfSteps(step.body), usageOfValues(collect));
  const parameters = [step.item, step.index].flatMap((token) => (token ? [constant(token.value)] : []));
  const afterBody = later.after(usage).beyondScope().after(usageOfValues(collect));
  if (!iteratesInBranches(step)) {
    writeNativeForEach(block, step, site, { usage, parameters, afterBody });
    return;
  }

  const method = site.method(block, 'forEach');
  const width = concurrency ? slotCode(concurrency, block, 'the concurrency') : '1';
  const place = isConcurrentLoop(step) ? sharing(block, usage) : {};
  const body = openClosure(block, { usage, meanwhile: usage, parameters, place });
  const names = parameterList(body, parameters, usage);
  writeSteps(body, step.body, afterBody);
  if (collect && body.isOpen) {
    evaluateAt(body, step, collect);
    body.add('return ', valueCode(collect, body, { keepsWords: collect.kind === 'map' }), ';');
  }
  const code = call(method, itemsCode(block, step.in, parameters), width, generator(body, names));
  receive(block, ['yield* ', code], resultOf(step), later, usage);
}

function writeNativeForEach(block: Block, step: StepOf<'forEach'>, site: Site, iteration: Iteration): void {
  const { usage, parameters, afterBody } = iteration;
  const hasIndex = step.index !== undefined && usage.reads.has(step.index.value);
  const method = site.method(block, hasIndex ? 'entries' : 'each');
  // The list is read before the narrowings end, so it may need a statement of its own.
  const early = isReadAndStale(block, step, usage) ? block.module.names.claim('items') : undefined;
  if (early) block.add(`const ${early} = `, call(method, itemsCode(block, step.in, parameters)), ';');

  const { body, loop, head } = openNativeLoop(block, step, usage);
  for (const parameter of parameters) body.declare(parameter);
  const names = parameterList(body, parameters, usage) || block.module.names.claim(`_${step.item.value}`);
  writeSteps(body, step.body, afterBody);
  const label = loop.isBrokenFromSwitch ? labelOf(block, loop) : '';
  const items = early ?? call(method, itemsCode(block, step.in, parameters));
  block.add(label, `for (const ${hasIndex ? `[${names}]` : names} of `, items, ') ', braces(body.statements));
  block.continueFrom(head, ...loop.breaks.map((facts) => visibleIn(block, facts)));
}

/** Call it once the body is written. The items of `[gold, silver]` are any strings, unless the body needs an enum. */
function itemsCode(block: Block, list: Value, [item]: readonly Variable[]): Doc {
  const needsEnum = item !== undefined && block.orchestrator.usedAsEnum.has(item);
  const isPlain = list.kind === 'list' && list.items.every((part) => part.kind === 'literal');
  const code = valueCode(list, block, { role: { kind: 'list' }, keepsWords: needsEnum && !isPlain });
  return isPlain && needsEnum ? call(block.module.helper('exactly'), code) : code;
}

export function writeWhile(block: Block, step: StepOf<'while'>, site: Site, later: Later): void {
  const usage = usageOfKind(step);
  const afterBody = later.after(usage).beyondScope();
  const canBreak = exitsOfList(step.body).break;
  const isEndless = isAlwaysTrue(step.condition);
  /** Gives what is known where the condition has failed. */
  const writeTest = (body: Block, leave: Doc): Facts | undefined => {
    if (isEndless) return undefined;
    const { yes, no } = body.test(step.condition);
    body.add('if ', parenthesized(negatedCode(step.condition, body)), ' ', leave);
    body.facts = yes;
    return no;
  };

  if (jumpsFromClosure(step.body)) {
    const method = site.method(block, 'loop');
    const body = openClosure(block, { usage, meanwhile: usage });
    writeTest(body, 'throw yield* $.break();');
    writeSteps(body, step.body, afterBody);
    const code = ['yield* ', call(method, generator(body))];
    if (isEndless && !canBreak) {
      neverReturns(block, code);
      return;
    }
    receive(block, code, noOutputs, later, usage);
    if (!canBreak) assume(block, block.test(step.condition).no, later, () => negatedCode(step.condition, block));
    return;
  }

  const rounds = [site.method(block, 'rounds'), '()'];
  const { body, loop, head } = openNativeLoop(block, step, usage);
  const ended = writeTest(body, ['break', loop.label, ';']);
  writeSteps(body, step.body, afterBody);
  const exit = Facts.join(ended, ...loop.breaks.map((facts) => visibleIn(block, facts)));
  const code = [`for (const ${block.module.names.claim('_round')} of `, rounds, ') ', braces(body.statements)];
  if (!exit) {
    block.add(code);
    block.close('throw $.unreachable();');
    return;
  }
  // TypeScript thinks that the rounds may run out, and so would lose what only the exits know.
  const isNews = exit.all().some((fact) => later.reads(fact.key) && (!head.holds(fact) || block.isStale(fact, usage)));
  if (isNews) block.add(labelOf(block, loop), braces([code, 'throw $.unreachable();']));
  else block.add(loop.isBrokenFromSwitch ? labelOf(block, loop) : '', code);
  block.continueFrom(exit, isNews ? undefined : head);
}

/** `head` is what is known at the start of every round. */
function openNativeLoop(
  block: Block,
  step: StepOf<'forEach' | 'while'>,
  usage: Usage,
): { body: Block; loop: NativeLoop; head: Facts } {
  block.forget(unseenIn(step, usage));
  // TypeScript joins what is known on entry with what each round assigns, which says nothing of the fields.
  const changed = block.facts
    .all()
    .flatMap(({ reference }) => prefixesOf(reference).filter((prefix) => usage.assigns.has(keyOf(prefix))));
  const head = block.facts.without((fact) => block.isStale(fact, usage)).narrowed(changed, newCause());
  const loop = { breaks: [], label: [], isBrokenFromSwitch: false };
  return { body: block.nest(head, { loop, inSwitch: false, inLoop: true }), loop, head };
}

/**
 * What TypeScript cannot follow round the loop: its waits, and an assignment from a variable that the loop declares,
 * whose type would then depend on itself.
 */
function unseenIn(step: StepOf<'forEach' | 'while'>, usage: Usage): Usage {
  const steps = [...stepsIn([step.body])];
  const declared = new Set(steps.flatMap(declarationsBy).map((entry) => entry.key.value));
  const circular = steps
    .flatMap(assignmentsBy)
    .filter(({ value }) => [...usageOfValues(value).reads].some((name) => declared.has(name)));
  return { ...usage, assigns: new Set(circular.map((entry) => keyOf(targetOf(entry.key.value)))) };
}

function isReadAndStale(block: Block, step: StepOf<'forEach'>, usage: Usage): boolean {
  const { reads } = usageOfValues(step.in);
  const unseen = unseenIn(step, usage);
  return block.facts.all().some((fact) => reads.has(fact.reference.root) && block.isStale(fact, unseen));
}

function visibleIn(block: Block, facts: Facts): Facts {
  return facts.without(({ reference }) => namesIn(reference).some((name) => !block.codeOf(name)));
}

function labelOf(block: Block, loop: NativeLoop): string {
  const label = block.module.names.claim('loop');
  loop.label.push(` ${label}`);
  return `${label}: `;
}

/** Whether a `break` or `continue` of the loop around `steps` would stand inside a closure. */
function jumpsFromClosure(steps: readonly Step[], inClosure = false): boolean {
  return steps.some((step) => {
    const inFinally = inClosure || step.finally !== undefined;
    const recoveries = [step.onTimeout, ...listsOfCatch(step)];
    if (recoveries.some((list) => jumpsFromClosure(list ?? [], inFinally))) return true;
    const isWrapped = inFinally || Boolean(step.timeout ?? step.deadline ?? step.retry ?? step.compensate);
    if (jumpsInLoop(step)) return isWrapped;
    const { flow } = kindOf(step);
    const makesClosures = flow.is === 'branches' || (flow.is === 'sequence' && flow.isSaga);
    return flow.is !== 'loop' && bodiesOf(step).some((list) => jumpsFromClosure(list, isWrapped || makesClosures));
  });
}
