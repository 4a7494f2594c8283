import { namesBoundBy } from '../model/bindings.js';
import type { Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Boundary, Step } from '../model/step.js';
import type { Expression, Value } from '../model/value.js';
import { bodiesOf, expressionsIn } from '../model/walk.js';
import { assignmentsBy, declarationsBy, iterationOf } from '../steps/lookup.js';
import { partsOfStep, valuesIn } from './parts.js';

interface Scope {
  readonly variable: Token;
  readonly outer: Scope | undefined;
}

/** Where a name is read, or a key of `set`. */
type Place = Expression | Token;

/** Tells variables apart by the token that declares them, and not by name. */
export class Variables {
  private readonly scopes = new Map<Place, Scope | undefined>();
  private readonly numbers = new Map<Token, number>();
  private count = 0;
  /** Each variable that was paired with one of another name, as it was. */
  readonly renamed: Token[] = [];

  constructor(...workflows: readonly Workflow[]) {
    for (const workflow of workflows) {
      this.enterSteps(workflow.steps, undefined);
      this.enterBoundary(workflow, undefined);
    }
  }

  /** From now on, `after` counts as the variable `before`. */
  pair(before: Token | undefined, after: Token | undefined): void {
    if (!before || !after) return;
    this.numbers.set(after, this.numberOf(before));
    if (before.value !== after.value) this.renamed.push(before);
  }

  find(name: string, place: Place): Token | undefined {
    let scope = this.scopes.get(place);
    while (scope && scope.variable.value !== name) scope = scope.outer;
    return scope?.variable;
  }

  /** Equal for two paired variables. A name that is no variable is its own key. */
  keyOf(name: string, place: Place): string {
    const variable = this.find(name, place);
    return variable ? `#${this.numberOf(variable)}` : name;
  }

  private numberOf(variable: Token): number {
    const number = this.numbers.get(variable) ?? this.count++;
    this.numbers.set(variable, number);
    return number;
  }

  private enterSteps(steps: readonly Step[], outer: Scope | undefined): Scope | undefined {
    return steps.reduce((scope, step) => this.enterStep(step, scope), outer);
  }

  private enterStep(step: Step, outer: Scope | undefined): Scope | undefined {
    this.enterValues(valuesIn(partsOfStep(step)), outer);
    declarationsBy(step).reduce((scope, { key, value }) => {
      this.enterValues([value], scope);
      return declare([key], scope);
    }, outer);
    for (const { key } of assignmentsBy(step)) this.scopes.set(key, outer);
    const { item, index, result } = iterationOf(step) ?? {};
    for (const steps of bodiesOf(step))
      this.enterValues([result], this.enterSteps(steps, declare([item, index], outer)));
    const afterwards = declare(namesBoundBy(step), outer);
    this.enterSteps(step.compensate?.steps ?? [], afterwards);
    this.enterBoundary(step, outer);
    return afterwards;
  }

  private enterBoundary({ onTimeout, catch: caught, finally: cleanUp }: Boundary, scope: Scope | undefined): void {
    const named = caught?.byName.map((clause) => clause.steps) ?? [];
    for (const steps of [onTimeout, ...named, caught?.else, cleanUp]) this.enterSteps(steps ?? [], scope);
  }

  private enterValues(values: readonly (Value | undefined)[], scope: Scope | undefined): void {
    for (const expression of values.flatMap((value) => (value ? expressionsIn(value) : []))) {
      this.scopes.set(expression, scope);
    }
  }
}

function declare(variables: readonly (Token | undefined)[], around: Scope | undefined): Scope | undefined {
  return variables.reduce((outer, variable) => (variable ? { variable, outer } : outer), around);
}
