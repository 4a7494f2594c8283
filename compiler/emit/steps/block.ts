import type { Value } from '../../model/value.js';
import type { Environment } from '../expressions/environment.js';
import { keyOf, prefixesOf, type Reference } from '../expressions/references.js';
import { type Outcomes, outcomesOf } from '../flow/conditions.js';
import { type Fact, Facts, newCause } from '../flow/facts.js';
import { Scope, type Variable } from '../flow/scope.js';
import type { Usage } from '../flow/usage.js';
import type { Doc } from '../printer/doc.js';
import { member } from '../printer/literals.js';
import type { Module } from '../printer/module.js';
import type { TypesFile } from '../types/types-file.js';
import type { Orchestrator } from './orchestrator.js';

/** A loop that is a native `for`. */
export interface NativeLoop {
  /** What is known at each `break`. */
  readonly breaks: Facts[];
  /** Filled in once the loop is written, if a plain `break` would not do. */
  readonly label: Doc[];
  isBrokenFromSwitch: boolean;
}

/** What lies around a block, which decides how it jumps and what may change while it waits. */
export interface Place {
  /** Outside all closures and `try` blocks. */
  readonly canReturn: boolean;
  /** The nearest loop, unless that is a closure. */
  readonly loop?: NativeLoop | undefined;
  readonly inSwitch: boolean;
  readonly inLoop: boolean;
  /** `state`, and the variables that another branch sets. */
  readonly volatile: ReadonlySet<string>;
  /** Inside a branch, the variables that others see too. */
  readonly shared?: Scope | undefined;
  /** Inside a `catch` or an `onTimeout`, it gives the code for what the nearest one handles. */
  readonly handled?: (() => Doc) | undefined;
}

/** The statements between two braces, as they are being written. */
export class Block implements Environment {
  readonly statements: Doc[] = [];
  /** Whether the next statement can be reached. */
  isOpen = true;
  /** The last statement, if it only gave a variable its value. */
  lastBinding: { readonly variable: Variable; readonly value: Doc } | undefined;

  constructor(
    readonly orchestrator: Orchestrator,
    readonly scope: Scope,
    readonly place: Place,
    public facts: Facts,
  ) {}

  get module(): Module {
    return this.orchestrator.module;
  }

  get types(): TypesFile {
    return this.orchestrator.unit.types;
  }

  get needsBareObjects(): boolean {
    return this.orchestrator.traits.readsInherited;
  }

  get callsAround(): NonNullable<Environment['callsAround']> {
    return this.orchestrator.stateAccess.callsAround;
  }

  get replacements(): NonNullable<Environment['replacements']> {
    return this.orchestrator.stateAccess.replacements;
  }

  retainedBy(value: Value): string[] {
    return this.orchestrator.stateAccess.retainedBy(value);
  }

  readonly codeOf = (name: string): string | undefined =>
    this.scope.find(name) ? this.orchestrator.variableCode(name) : this.orchestrator.builtIn(name);

  expectEnum(name: string): void {
    const variable = this.scope.find(name);
    if (variable) this.orchestrator.usedAsEnum.add(variable);
  }

  nest(facts: Facts = this.facts, changes: Partial<Place> = {}): Block {
    return new Block(this.orchestrator, new Scope(this.scope), { ...this.place, ...changes }, facts);
  }

  add(...statement: Doc[]): void {
    this.statements.push(statement);
    this.lastBinding = undefined;
  }

  /** Adds a statement that nothing can follow. */
  close(...statement: Doc[]): void {
    this.add(...statement);
    this.isOpen = false;
  }

  /** Brings the variable into scope, and gives its name in code. */
  declare(variable: Variable): string {
    this.scope.own.set(variable.name, variable);
    this.facts = this.facts.without((fact) => namesIn(fact.reference).includes(variable.name));
    return this.orchestrator.variableCode(variable.name);
  }

  /** What is known at its end of the names around it; `undefined` if it has no end. */
  exitFacts(): Facts | undefined {
    return this.isOpen ? this.outerFacts() : undefined;
  }

  outerFacts(): Facts {
    return this.facts.without((fact) => namesIn(fact.reference).some((name) => this.scope.own.has(name)));
  }

  /** Goes on from where the paths meet. */
  continueFrom(...paths: readonly (Facts | undefined)[]): void {
    const joined = Facts.join(...paths);
    this.facts = joined ?? Facts.none;
    this.isOpen = joined !== undefined;
  }

  test(condition: Value, facts = this.facts): Outcomes {
    return outcomesOf(condition, facts, { scope: this.scope, table: this.types.table });
  }

  /** Notes an assignment that TypeScript sees. */
  assigned(target: Reference, narrows: boolean): void {
    const key = keyOf(target);
    const others = this.facts.without((fact) => prefixesOf(fact.reference).some((prefix) => keyOf(prefix) === key));
    this.facts = narrows ? others.narrowed([target], newCause()) : others;
  }

  /** Whether what `usage` does may make the fact untrue. */
  isStale({ reference }: Fact, usage: Usage): boolean {
    if (usage.waits && this.place.volatile.has(reference.root)) return true;
    return prefixesOf(reference).some((prefix) => usage.assigns.has(keyOf(prefix)));
  }

  /** Ends the narrowings that `usage`, which TypeScript could not follow, may have made untrue. */
  forget(usage: Usage): void {
    const stale = this.facts.all().filter((fact) => this.isStale(fact, usage));
    for (const name of new Set(stale.map((fact) => fact.reference.root))) {
      const code = this.orchestrator.variableCode(name);
      if (name === 'state') this.orchestrator.rereadsState = true;
      this.add(`${code} = ${this.module.helper('reread')}(() => ${code});`);
      this.facts = this.facts.without((fact) => fact.reference.root === name);
    }
  }

  referenceCode({ root, path }: Reference): string {
    return path.reduce((owner, { name, kind, optional }) => {
      if (kind === 'field') return member(owner, name, optional);
      return `${owner}${optional ? '?.' : ''}[${kind === 'index' ? name : this.codeOf(name)}]`;
    }, this.codeOf(root) ?? root);
  }
}

export function namesIn({ root, path }: Reference): string[] {
  return [root, ...path.flatMap(({ kind, name }) => (kind === 'variable' ? [name] : []))];
}
