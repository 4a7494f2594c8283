import { quote } from '../../runtime/data/words.js';
import type { Report } from '../diagnostics/catalogue.js';
import { invalidValue, isInvalid } from '../model/invalid.js';
import type { ActivityDeclaration, ErrorDeclaration, EventDeclaration, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Step } from '../model/step.js';
import type { Type } from '../model/type.js';
import type { Value } from '../model/value.js';
import { fieldAt, jumpOf, referencesOf, valuesAt } from '../steps/lookup.js';
import { checkSilenceTimeout } from './activity.js';
import {
  type Checking,
  findActivity,
  findDeclaredError,
  findEvent,
  findPlainEvent,
  findRequest,
  findWorkflow,
} from './declarations.js';
import type { Repairs } from './repairs.js';
import type { Scope } from './scope.js';
import { checkCondition, checkDuration, checkInstanceId, checkTime, checkValue, isVisible } from './values.js';

/** What is at hand while one workflow is checked. */
export interface WorkflowChecking extends Checking {
  readonly workflow: Workflow;
  readonly handled: ReadonlySet<EventDeclaration>;
  /** The events that its steps have named so far. */
  readonly used: Set<EventDeclaration>;
  /** Whether a mistake has left it unknown which steps run and which events they take, so no warning is sure. */
  isUncertain: boolean;
}

/** What the checker lends to the definition of one step. Each look-up reports a name that is not declared. */
export class StepChecker {
  readonly report: Report;
  readonly repairs: Repairs;
  /** The one that the step is in. */
  readonly workflow: Workflow;

  constructor(
    private readonly step: Step,
    private readonly scope: Scope,
    private readonly checking: WorkflowChecking,
  ) {
    ({ report: this.report, repairs: this.repairs, workflow: this.workflow } = checking);
  }

  /** `builtIn` is a name that only this value sees. */
  value(value: Value, builtIn?: string): void {
    checkValue(value, builtIn ? this.scope.child(builtIn) : this.scope, this.checking);
  }

  condition(value: Value): void {
    checkCondition(value, this.scope, this.checking);
  }

  duration(value: Value): void {
    checkDuration(value, this.scope, this.checking);
  }

  time(value: Value): void {
    checkTime(value, this.scope, this.checking);
  }

  instanceId(value: Value): void {
    checkInstanceId(value, this.scope, this.checking);
  }

  silenceTimeout(value: Value | undefined, activity: ActivityDeclaration): void {
    checkSilenceTimeout(value, activity, this.checking);
  }

  isVisible(name: string): boolean {
    return isVisible(name, this.scope);
  }

  activity(name: Token): ActivityDeclaration | undefined {
    return findActivity(name, this.checking);
  }

  workflowNamed(name: Token): Workflow | undefined {
    return findWorkflow(name, this.checking);
  }

  error(name: Token): ErrorDeclaration | undefined {
    return findDeclaredError(name, this.checking);
  }

  event(name: Token, owner: Workflow): EventDeclaration | undefined {
    return findPlainEvent(name, owner, this.checking);
  }

  request(name: Token, owner: Workflow): EventDeclaration | undefined {
    const ifEvent = referencesOf(this.step).answers ? 'to answer it, declare it under "requests"' : 'use "send"';
    return findRequest(name, owner, ifEvent, this.checking);
  }

  /** An event or a request of the step's own workflow, which then counts as used. */
  ownEvent(name: Token): EventDeclaration | undefined {
    const event = findEvent(name, this.workflow, this.checking);
    if (event) this.checking.used.add(event);
    else this.checking.isUncertain = true;
    return event;
  }

  isHandled(event: EventDeclaration): boolean {
    return this.checking.handled.has(event);
  }

  /** Checks that `key` has a value just where `owner` declares a type for its `noun`. */
  fills(key: string, type: Type | undefined, noun: string, owner: Token): void {
    const { step } = this;
    const isKindKey = key === step.kind;
    if (!type) {
      const help = `remove ${isKindKey ? 'the value' : quote(key)}, or declare the ${noun}'s type`;
      this.refuse(key, `${owner.value} has no ${noun}`, help);
    } else if (!this.valueAt(key)) {
      const need = isKindKey ? `${quote(key)} needs a value` : `this step needs ${quote(key)}`;
      const article = noun === 'data' ? '' : /^[aeiou]/.test(noun) ? 'an ' : 'a ';
      const message = `${owner.value} has ${article}${noun}, so ${need}`;
      if (!step.invalid && !type.invalid) {
        this.report('missing-value', owner.span, { message, help: fieldsHelp(key, type, this.checking) });
      }
      this.replace(key, invalidValue(owner.span));
    }
  }

  /** Reports the value of `key`, if there is one. */
  refuse(key: string, reason: string, help: string): void {
    const { step } = this;
    const value = this.valueAt(key);
    if (!value) return;
    if (!isInvalid(value) && !step.invalid) {
      this.report('needless-value', this.checking.notes.keyOf(step, key) ?? value.span, {
        message: `${reason}, so ${quote(key)} takes no value`,
        help,
        isOncePerFile: jumpOf(step) === 'end',
      });
    }
    this.replace(key, undefined);
  }

  /** Reports a key that the step has, and takes it out. */
  misplaced(key: string, place: string, help: string): void {
    const { step } = this;
    if (!step.invalid)
      this.report('misplaced-key', this.checking.notes.keyOf(step, key) ?? step.span, { key, place, help });
    this.replace(key, undefined);
  }

  /** Checks that an `as` has an output of `owner` to bind. */
  gives(output: Type | undefined, owner: Token): boolean {
    const { step } = this;
    if (output || !step.as) return true;
    this.report('needless-value', step.as.span, {
      message: `${owner.value} has no output, so "as" has nothing to bind to ${quote(step.as.value)}`,
      help: 'remove "as", or declare the type of its "output"',
    });
    this.repairs.patch(step, { as: undefined });
    return false;
  }

  /** Puts a block in the step's place, in which the types of `values` are still checked. */
  standIn(...values: readonly (Value | undefined)[]): false {
    const { id, span } = this.step;
    const entries = values.flatMap((value) => (value ? [{ key: this.repairs.unusedName(span), value }] : []));
    const body = entries.length > 0 ? [{ kind: 'let', id: `${id}/let`, span, entries, invalid: true }] : [];
    this.repairs.patch(this.step, { kind: 'do', body, as: undefined, invalid: true });
    return false;
  }

  private valueAt(key: string): Value | undefined {
    return valuesAt(this.step, fieldAt(this.step, key))[0];
  }

  private replace(key: string, value: Value | undefined): void {
    this.repairs.patch(this.step, { [fieldAt(this.step, key)?.property ?? key]: value });
  }
}

function fieldsHelp(key: string, type: Type, { types }: Checking): string {
  const resolved = type.kind === 'reference' ? types.get(type.name)?.type : type;
  if (resolved?.kind !== 'object') return `write "${key}: value"`;
  const required = resolved.fields.filter((field) => !field.optional).map((field) => `${field.name.value}: …`);
  return `write "${key}: { ${required.slice(0, 8).join(', ')} }"`;
}
