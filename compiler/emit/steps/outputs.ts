import type { Step } from '../../model/step.js';
import type { Type } from '../../model/type.js';
import type { Reference } from '../expressions/references.js';
import { type Fact, newCause } from '../flow/facts.js';
import type { Later } from '../flow/later.js';
import { constant, type Variable } from '../flow/scope.js';
import { combine, type Usage } from '../flow/usage.js';
import { type Doc, mark, object } from '../printer/doc.js';
import { member, property } from '../printer/literals.js';
import { Names } from '../printer/names.js';
import type { Block } from './block.js';
import { assertKnown, knownName } from './closure.js';
import { type PartialBindings, valueSoFar } from './so-far.js';

/** What a block hands to the code after it: the names that outlive it, and what it found out about others. */
export interface Outputs {
  readonly variables: readonly Variable[];
  readonly facts: readonly { readonly reference: Reference; readonly field: string }[];
  /** They are passed as their one variable, and not as an object. */
  readonly isBare: boolean;
}

export const noOutputs: Outputs = { variables: [], facts: [], isBare: false };

/** The value of a step, as its `as` names it. */
export function resultOf(step: Step, type?: Type): Outputs {
  return step.as ? { variables: [constant(step.as.value, type)], facts: [], isBare: true } : noOutputs;
}

export function isEmpty({ variables, facts }: Outputs): boolean {
  return variables.length + facts.length === 0;
}

/**
 * Ends `inner` with the statement that `deliver` makes of the outputs. `wants` picks the narrowings of outer names that
 * are worth handing on.
 */
export function pack(inner: Block, later: Later, wants: (fact: Fact) => boolean, deliver: (code: Doc) => Doc): Outputs {
  if (!inner.isOpen) return noOutputs;
  const variables = [...inner.scope.own.values()].filter(({ name }) => later.usesName(name));
  const fields = new Names(variables.map(({ name }) => inner.orchestrator.variableCode(name)));
  const isCarried = (fact: Fact): boolean => {
    const { root, path } = fact.reference;
    const own = inner.scope.own.get(root);
    if (path.some(({ kind, name }) => kind === 'variable' && inner.scope.own.has(name) && !later.usesName(name)))
      return false;
    // The narrowed type of a name that is never assigned again is simply its type outside.
    if (own) return variables.includes(own) && (path.length > 0 || later.assignsName(root)) && later.reads(fact.key);
    return later.reads(fact.key) && wants(fact);
  };
  const carried = inner.facts.all().filter(isCarried);
  const facts = carried.map(({ reference }) => ({ reference, field: fields.claim(knownName(reference)) }));
  const outputs = { variables, facts, isBare: variables.length === 1 && facts.length === 0 };
  if (isEmpty(outputs)) return outputs;

  const { lastBinding } = inner;
  if (outputs.isBare && lastBinding && lastBinding.variable === variables[0]) {
    inner.statements.pop();
    inner.add(deliver(lastBinding.value));
    return outputs;
  }
  const known = facts.map(({ reference, field }) => {
    const code = mark({ kind: 'echo' }, inner.referenceCode(reference));
    if (!inner.scope.own.has(reference.root) || !later.assignsName(reference.root)) return property(field, code);
    // Taken now, since the variable is about to get its declared type back.
    const copy = inner.module.names.claim(field);
    inner.add(`const ${copy} = `, code, ';');
    return property(field, copy);
  });
  const assigned = variables.map(({ name }) => name).filter((name) => later.assignsName(name));
  inner.forget({ reads: new Set(), assigns: new Set(assigned), waits: false });
  const names = variables.map(({ name }) => inner.orchestrator.variableCode(name));
  inner.add(deliver(outputs.isBare ? names : object([...names, ...known])));
  return outputs;
}

/** Ends a closure that `outer` runs at once. `afterwards` is what may happen between its end and the next statement. */
export function packClosure(inner: Block, outer: Block, later: Later, usage: Usage, afterwards?: Usage): Outputs {
  const isNews = (fact: Fact): boolean => !outer.facts.holds(fact) || isReread(outer, fact, combine(usage, afterwards));
  const wants = (fact: Fact): boolean => isNews(fact) && !(afterwards && inner.isStale(fact, afterwards));
  return pack(inner, later, wants, (code) => ['return ', code, ';']);
}

function isReread(outer: Block, { reference }: Fact, usage: Usage): boolean {
  return outer.facts.all().some((fact) => fact.reference.root === reference.root && outer.isStale(fact, usage));
}

/** Declares the names among the outputs in `block`. `source` gives the code for them, or for one of their fields. */
export function unpackNames(
  block: Block,
  outputs: Outputs,
  later: Later,
  source: string,
  mayBeAbsent: boolean,
  partial?: PartialBindings,
): void {
  for (const variable of outputs.variables.filter(({ name }) => later.usesName(name))) {
    const field = block.orchestrator.variableCode(variable.name);
    const isOptional = mayBeAbsent || (variable.isOptional ?? false);
    const whole = outputs.isBare ? source : member(source, field, mayBeAbsent && !source.includes('?.'));
    const code = mayBeAbsent ? valueSoFar(partial, variable.name, whole) : whole;
    bind(block, { ...variable, isOptional, isPlain: !isOptional && (variable.isPlain ?? false) }, later, code);
  }
}

/** Asserts in `block` the facts among the outputs, of the names that are in scope there. */
export function unpackFacts(block: Block, outputs: Outputs, source: string): void {
  const facts = outputs.facts.filter(({ reference }) => block.codeOf(reference.root));
  for (const { reference, field } of facts) assertKnown(block, reference, member(source, field));
  block.facts = block.facts.narrowed(
    facts.map(({ reference }) => reference),
    newCause(),
  );
}

/** Runs `call`, which gives the outputs, and takes them apart. `usage` is all that the call does. */
export function receive(block: Block, call: Doc, outputs: Outputs, later: Later, usage: Usage): void {
  const variables = outputs.variables.filter(({ name }) => later.usesName(name));
  const [only] = variables;
  if (variables.length + outputs.facts.length === 0) {
    block.add(call, ';');
  } else if (outputs.isBare && only) {
    bind(block, only, later, call);
  } else if (
    outputs.facts.length === 0 &&
    !block.place.inLoop &&
    !variables.some(({ name }) => later.assignsName(name))
  ) {
    const names = variables.map((variable) => block.declare({ ...variable, isConstant: true, isAssigned: false }));
    block.add('const ', object(names), ' = ', call, ';');
  } else {
    const result = block.module.names.claim('result');
    block.add(`const ${result} = `, call, ';');
    block.forget(usage);
    unpackNames(block, outputs, later, result, false);
    unpackFacts(block, outputs, result);
    return;
  }
  block.forget(usage);
}

/** Declares a variable with its value. */
export function bind(block: Block, written: Variable, later: Later, value: Doc): void {
  const isAssigned = later.assignsName(written.name);
  const variable = { ...written, isAssigned, isConstant: !isAssigned };
  // In a loop, the inferred type may depend on a narrowing that depends on this variable, which TypeScript refuses.
  const annotation = block.place.inLoop ? annotationOf(block, variable) : '';
  block.add(isAssigned ? 'let ' : 'const ', block.declare(variable), annotation, ' = ', value, ';');
  block.lastBinding = { variable, value };
  if (!later.readsName(variable.name)) block.add(`void ${block.codeOf(variable.name)};`);
}

export function annotationOf(block: Block, { type, isOptional }: Variable): Doc {
  return type ? [': ', block.types.code(type, block.module), isOptional ? ' | undefined' : ''] : '';
}
