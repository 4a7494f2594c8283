import type { Branch, StepOf } from '../../model/step.js';
import type { Later } from '../flow/later.js';
import { combineAll, type Usage, usageOfKind, usageOfSteps } from '../flow/usage.js';
import { call, closure, type Doc, object, tallObject } from '../printer/doc.js';
import { key, member } from '../printer/literals.js';
import type { Block, Place } from './block.js';
import { openClosure } from './closure.js';
import { neverReturns, type Site } from './layer.js';
import { isEmpty, packClosure, receive, resultOf, unpackFacts, unpackNames } from './outputs.js';
import { writeScoped, writeSteps } from './steps.js';

interface OpenBranch extends Branch {
  readonly body: Block;
  /** What the other branches do to the names around them. */
  readonly others: Usage;
}

export function writeParallel(block: Block, step: StepOf<'parallel'>, site: Site, later: Later): void {
  const method = site.method(block, 'parallel');
  const usage = usageOfKind(step);
  const branches = openBranches(block, step.branches).map((branch) => {
    writeSteps(branch.body, branch.steps, later);
    return { ...branch, outputs: packClosure(branch.body, block, later, usage, branch.others) };
  });
  const code = ['yield* ', call(method, branchesCode(branches))];
  if (!branches.every(({ body }) => body.isOpen)) {
    neverReturns(block, code);
    return;
  }

  const giving = branches.filter(({ outputs }) => !isEmpty(outputs));
  if (
    !block.place.inLoop &&
    giving.every(
      ({ outputs }) => outputs.facts.length === 0 && !outputs.variables.some(({ name }) => later.assignsName(name)),
    )
  ) {
    const patterns = giving.map(({ name, outputs }): Doc => {
      const names = outputs.variables.map((variable) =>
        block.declare({ ...variable, isConstant: true, isAssigned: false }),
      );
      return outputs.isBare && names[0] === name.value
        ? names
        : [key(name.value), ': ', outputs.isBare ? names : object(names)];
    });
    block.add(patterns.length > 0 ? ['const ', object(patterns), ' = '] : '', code, ';');
    block.forget(usage);
    return;
  }
  const results = giving.length > 0 ? block.module.names.claim('branches') : '';
  block.add(results && `const ${results} = `, code, ';');
  block.forget(usage);
  for (const { name, outputs } of giving) {
    unpackNames(block, outputs, later, member(results, name.value), false);
    unpackFacts(block, outputs, member(results, name.value));
  }
}

export function writeRace(block: Block, step: StepOf<'race'>, site: Site, later: Later): void {
  const method = site.method(block, 'race');
  const branches = openBranches(block, step.branches);
  for (const { body, steps } of branches) writeScoped(body, steps, later);
  const code = ['yield* ', call(method, branchesCode(branches))];
  if (branches.some(({ body }) => body.isOpen)) receive(block, code, resultOf(step), later, usageOfKind(step));
  else neverReturns(block, code);
}

function openBranches(block: Block, branches: readonly Branch[]): OpenBranch[] {
  const usages = branches.map(({ steps }) => usageOfSteps(steps));
  const waits = usages.some((usage) => usage.waits);
  const writers = usages.flatMap(({ assigns }, index) => (assigns.size > 0 ? [{ index, assigns }] : []));
  const assignedBy = (isCounted: (index: number) => boolean): Set<string> =>
    new Set(writers.flatMap(({ index, assigns }) => (isCounted(index) ? [...assigns] : [])));

  return branches.map((branch, own) => {
    const others = { reads: new Set<string>(), assigns: assignedBy((index) => index !== own), waits };
    // The earlier branches run first, but only until they must wait.
    const meanwhile = { ...others, assigns: assignedBy((index) => index < own), waits: false };
    const usage = usages[own] ?? combineAll([]);
    return { ...branch, others, body: openClosure(block, { usage, meanwhile, place: sharing(block, others) }) };
  });
}

/** The place inside a branch, beside which others do `usage`. */
export function sharing(block: Block, { assigns }: Usage): Pick<Place, 'volatile' | 'shared'> {
  const volatile = new Set([...block.place.volatile, ...[...assigns].filter((name) => block.scope.find(name))]);
  return { volatile, shared: block.scope };
}

function branchesCode(branches: readonly OpenBranch[]): Doc {
  return tallObject(branches.map(({ name, body }) => closure(`*${key(name.value)}()`, body.statements)));
}
