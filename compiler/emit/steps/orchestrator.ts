import { errorOfAsk } from '../../check/vocabulary.js';
import type { Workflow } from '../../model/project.js';
import type { Boundary, Step } from '../../model/step.js';
import type { Expression } from '../../model/value.js';
import { expressionsIn, stepsOf } from '../../model/walk.js';
import { assignmentsBy, referencesOf, variablesOf } from '../../steps/lookup.js';
import { globalNames } from '../expressions/environment.js';
import { StateAccess } from '../expressions/state-access.js';
import { type Traits, traitsOf } from '../expressions/traits.js';
import type { Variable } from '../flow/scope.js';
import { valuesOf } from '../flow/usage.js';
import { type Export, Module } from '../printer/module.js';
import { isReservedWord } from '../printer/names.js';
import type { Unit } from '../unit.js';
import type { PartialBindings } from './so-far.js';

const fromContext = ['now', 'patched', 'random', 'uuid', 'workflow'];
const givenNames = ['input', 'state', 'error', 'event', 'outcome'];

/** What all the blocks of one workflow's file share. */
export class Orchestrator {
  readonly module: Module;
  readonly steps: readonly Step[];
  readonly traits: Traits;
  readonly stateAccess: StateAccess;
  /** The activities that it calls, in order. */
  readonly activities = new Set<Export>();
  /** The variables that stand where only the members of an enum will do. */
  readonly usedAsEnum = new Set<Variable>();
  /** Those of the steps that are being written. */
  readonly partialBindings = new Map<Boundary, PartialBindings>();
  /** Steps with no end that must be written as if they had one. */
  readonly endless = new Set<Step>();
  /** What a `catch` may see, beside the errors that any step may raise. */
  readonly errorTypes: readonly Export[];
  rereadsState = false;
  private readonly builtIns = new Set<string>();
  private readonly renamed = new Map<string, string>();

  constructor(
    path: string,
    readonly workflow: Workflow,
    readonly unit: Unit,
  ) {
    this.steps = [...stepsOf(workflow)];
    const expressions = this.expressions();
    this.traits = traitsOf(expressions);
    const askError: Export = { from: 'wfc/internal/requests', name: 'AskError', isType: true };
    this.errorTypes = [unit.errorType, ...(this.expectsAskError(expressions) ? [askError] : [])];
    const assignments = this.steps.flatMap(assignmentsBy);
    this.stateAccess = new StateAccess(workflow, assignments, expressions, unit.types.table, this.traits);
    const variables = new Set(this.steps.flatMap(namesDeclaredBy));
    this.module = new Module(path, [...globalNames, ...variables, ...this.traits.locals]);
    for (const name of variables) {
      const hides = isReservedWord(name) || (globalNames.includes(name) && !givenNames.includes(name));
      if (hides) this.renamed.set(name, this.module.names.claim(`${name}_`));
    }
  }

  variableCode(name: string): string {
    return this.renamed.get(name) ?? name;
  }

  /** A name that is taken off `$`, if `name` is one. */
  builtIn(name: string): string | undefined {
    if (!fromContext.includes(name)) return undefined;
    this.builtIns.add(name);
    return name;
  }

  usedBuiltIns(): string[] {
    return fromContext.filter((name) => this.builtIns.has(name));
  }

  /** A child may pass it up too. Where nothing names it, it would only break a `switch` that covers the other errors. */
  private expectsAskError(expressions: readonly Expression[]): boolean {
    if (this.unit.errors.has(errorOfAsk)) return false;
    const references = this.steps.map(referencesOf);
    const caught = [this.workflow, ...this.steps].flatMap((boundary) => boundary.catch?.byName ?? []);
    return (
      references.some(({ workflow, words }) => workflow?.awaitsReply ?? words?.includes(errorOfAsk)) ||
      caught.some(({ name }) => name.value === errorOfAsk) ||
      expressions.some(({ code }) => ['"', "'"].some((mark) => code.includes(mark + errorOfAsk + mark)))
    );
  }

  private expressions(): Expression[] {
    const { state, timeout, deadline } = this.workflow;
    const values = [...state.map((field) => field.initial), timeout, deadline, ...this.steps.flatMap(valuesOf)];
    return values.flatMap((value) => (value ? expressionsIn(value) : []));
  }
}

function namesDeclaredBy(step: Step): string[] {
  return [step.as, ...variablesOf(step)].flatMap((token) => (token ? [token.value] : []));
}
