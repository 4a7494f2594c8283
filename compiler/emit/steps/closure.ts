import type { Value } from '../../model/value.js';
import type { Reference } from '../expressions/references.js';
import { asArrowBody } from '../expressions/value-code.js';
import type { Fact, Facts } from '../flow/facts.js';
import type { Later } from '../flow/later.js';
import type { Variable } from '../flow/scope.js';
import { combine, type Usage, usageOfValues } from '../flow/usage.js';
import { call, closure, type Doc, group, indent, line, mark } from '../printer/doc.js';
import { capitalized } from '../printer/names.js';
import type { Block, Place } from './block.js';

export interface ClosureOptions {
  /** What the closure does. */
  readonly usage: Usage;
  /** What may happen between here and its start. */
  readonly meanwhile?: Usage | undefined;
  readonly parameters?: readonly Variable[];
  readonly place?: Partial<Place>;
}

/**
 * Begins the body of a closure, which must be written before the statement that holds it is added to `outer`.
 * TypeScript forgets most narrowings there, so each that the closure needs is kept in a constant and asserted again.
 */
export function openClosure(outer: Block, { usage, meanwhile, parameters = [], place }: ClosureOptions): Block {
  const inner = outer.nest(outer.facts, { canReturn: false, loop: undefined, inSwitch: false, ...place });
  for (const parameter of parameters) inner.declare(parameter);
  const survives = ({ reference }: Fact): boolean =>
    reference.path.length === 0 && outer.scope.find(reference.root)?.isConstant === true;
  inner.facts = inner.facts.without(
    (fact) => !survives(fact) && (!usage.reads.has(fact.key) || inner.isStale(fact, combine(meanwhile))),
  );
  for (const fact of inner.facts.all().filter((fact) => !survives(fact))) {
    const known = outer.module.names.claim(knownName(fact.reference));
    outer.add(mark({ kind: 'echo' }, `const ${known} = ${outer.referenceCode(fact.reference)};`));
    assertKnown(inner, fact.reference, known);
  }
  return inner;
}

export function assertKnown(block: Block, reference: Reference, known: string): void {
  block.add(mark({ kind: 'echo' }, `${block.module.helper('narrow')}(${block.referenceCode(reference)}, ${known});`));
}

/** Tells TypeScript of a condition that the runtime found to hold, if later steps gain by it. */
export function assume(block: Block, facts: Facts, later: Later, condition: () => Doc): void {
  if (!facts.all().some((fact) => !block.facts.holds(fact) && later.reads(fact.key))) return;
  block.add(mark({ kind: 'echo' }, call(block.module.helper('assume'), condition())), ';');
  block.facts = facts;
}

export function knownName({ root, path }: Reference): string {
  return `known${capitalized(path.findLast(({ kind }) => kind === 'field')?.name ?? root)}`;
}

export function generator(body: Block, parameters = ''): Doc {
  return closure(`function* (${parameters})`, body.statements);
}

/** An arrow function that gives `value`. */
export function arrowFor(
  outer: Block,
  value: Value,
  { returns, ...options }: Pick<ClosureOptions, 'meanwhile' | 'parameters'> & { readonly returns?: Doc },
  write: (inner: Block) => Doc,
): Doc {
  const usage = usageOfValues(value);
  const inner = openClosure(outer, { ...options, usage });
  const head = [`(${parameterList(inner, options.parameters ?? [], usage)})`, returns ? [': ', returns] : '', ' =>'];
  const code = write(inner);
  if (inner.statements.length === 0) {
    const body = asArrowBody(value, code);
    return [head, value.kind === 'map' || value.kind === 'list' ? [' ', body] : group(indent(line, body))];
  }
  inner.add('return ', code, ';');
  return closure(head, inner.statements);
}

/** Leaves out the parameters that nothing reads, or marks them where a later one is read. */
export function parameterList(block: Block, parameters: readonly Variable[], { reads }: Usage): string {
  const needed = parameters.slice(0, parameters.findLastIndex(({ name }) => reads.has(name)) + 1);
  return needed
    .map(({ name }) => (reads.has(name) ? block.codeOf(name) : block.module.names.claim(`_${name}`)))
    .join(', ');
}
