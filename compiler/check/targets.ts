import { quote } from '../../runtime/data/words.js';
import { invalidValue, isInvalid } from '../model/invalid.js';
import type { EventDeclaration, Workflow } from '../model/project.js';
import type { Span } from '../model/source.js';
import type { Step } from '../model/step.js';
import type { Type } from '../model/type.js';
import type { Value } from '../model/value.js';
import { type Checking, findActivity, findDeclaredError, findEvent, findWorkflow } from './declarations.js';

/** What is at hand while one workflow is checked. */
export interface WorkflowChecking extends Checking {
  readonly workflow: Workflow;
  readonly handled: ReadonlySet<EventDeclaration>;
  /** The events that its steps have named so far. */
  readonly used: Set<EventDeclaration>;
  /** Whether a mistake has left it unknown which steps run and which events they take, so no warning is sure. */
  isUncertain: boolean;
}

/**
 * Checks what a step names, and that it gives and takes a value just where one is declared. False if the value that it
 * gives is not known, because of a mistake.
 */
export function checkTarget(step: Step, checking: WorkflowChecking): boolean {
  const { workflow } = checking;
  switch (step.kind) {
    case 'call': {
      const activity = findActivity(step.activity, checking);
      if (!activity) return standIn(step, [step.with], checking);
      const { value: name, span } = step.activity;
      matchValue(step, 'with', step.with, activity.input, { owner: name, noun: 'input', span }, checking);
      return matchResult(step, activity.output, name, checking);
    }
    case 'run': {
      const child = findWorkflow(step.workflow, checking);
      if (!child) return standIn(step, [step.with, step.instanceId], checking);
      const { value: name, span } = step.workflow;
      matchValue(step, 'with', step.with, child.input, { owner: name, noun: 'input', span }, checking);
      return step.detach || matchResult(step, child.output, name, checking);
    }
    case 'send': {
      const receiver = findWorkflow(step.workflow, checking);
      const event = receiver && findEvent(step.event, receiver, checking);
      if (!event) return standIn(step, [step.to, step.with, step.orStart], checking);
      const { value: name, span } = step.event;
      matchValue(step, 'with', step.with, event.payload, { owner: name, noun: 'payload', span }, checking);
      if (step.orStart && !receiver.input && !isNull(step.orStart)) {
        needless(
          step,
          'orStart',
          step.orStart,
          `${receiver.name.value} has no input`,
          'leave "orStart:" empty',
          checking,
        );
      }
      return true;
    }
    case 'wait':
    case 'discard':
      return checkEvents(step, checking) || standIn(step, [], checking);
    case 'fail': {
      if (!step.error) return true;
      const error = findDeclaredError(step.error, checking);
      const { value: name, span } = step.error;
      if (error) matchValue(step, 'data', step.data, error.data, { owner: name, noun: 'data', span }, checking);
      else checking.repairs.patch(step, { error: undefined, data: undefined });
      return true;
    }
    case 'return':
    case 'continueAsNew': {
      const [noun, type] = step.kind === 'return' ? ['output', workflow.output] : ['input', workflow.input];
      matchValue(step, 'value', step.value, type, { owner: workflow.name.value, noun, span: step.span }, checking);
      return true;
    }
    default:
      return true;
  }
}

function checkEvents(step: Step & { kind: 'wait' | 'discard' }, checking: WorkflowChecking): boolean {
  const listed = new Set<EventDeclaration>();
  for (const token of step.events) {
    const event = findEvent(token, checking.workflow, checking);
    if (!event) checking.isUncertain = true;
    else if (checking.handled.has(event))
      checking.report('handled-event', token.span, { name: token.value, kind: step.kind });
    else if (listed.has(event))
      checking.report('needless-value', token.span, { message: `${quote(token.value)} is listed twice` });
    else listed.add(event);
  }
  for (const event of listed) checking.used.add(event);
  return listed.size === step.events.length;
}

interface Wanted {
  readonly owner: string;
  readonly noun: string;
  readonly span: Span;
}

/** `property` is the step's in the model, which for `return` and `continueAsNew` is not the key that was written. */
function matchValue(
  step: Step,
  property: 'with' | 'data' | 'value',
  value: Value | undefined,
  type: Type | undefined,
  { owner, noun, span }: Wanted,
  checking: Checking,
): void {
  const key = property === 'value' ? step.kind : property;
  if (value && !type) {
    const help = `remove ${property === 'value' ? 'the value' : quote(key)}, or declare the ${noun}'s type`;
    needless(step, key, value, `${owner} has no ${noun}`, help, checking);
  } else if (type && !value) {
    const need = property === 'value' ? `${quote(key)} needs a value` : `this step needs ${quote(key)}`;
    const message = `${owner} has ${noun === 'data' ? '' : noun === 'payload' ? 'a ' : 'an '}${noun}, so ${need}`;
    if (!step.invalid && !type.invalid)
      checking.report('missing-value', span, { message, help: fieldsHelp(key, type, checking) });
    checking.repairs.patch(step, { [property]: invalidValue(span) });
  }
}

function fieldsHelp(key: string, type: Type, { types }: Checking): string {
  const resolved = type.kind === 'reference' ? types.get(type.name)?.type : type;
  if (resolved?.kind !== 'object') return `write "${key}: value"`;
  const required = resolved.fields.filter((field) => !field.optional).map((field) => `${field.name.value}: …`);
  return `write "${key}: { ${required.slice(0, 8).join(', ')} }"`;
}

function needless(step: Step, key: string, value: Value, reason: string, help: string, checking: Checking): void {
  const span = checking.notes.keyOf(step, key) ?? value.span;
  const isReported = isInvalid(value) || step.invalid;
  if (!isReported)
    checking.report('needless-value', span, {
      message: `${reason}, so ${quote(key)} takes no value`,
      help,
      isOncePerFile: key === 'return',
    });
  checking.repairs.patch(step, { [key === step.kind ? 'value' : key]: undefined });
}

function matchResult(step: Step, output: Type | undefined, owner: string, checking: Checking): boolean {
  if (output || !step.as) return true;
  checking.report('needless-value', step.as.span, {
    message: `${owner} has no output, so "as" has nothing to bind to ${quote(step.as.value)}`,
    help: 'remove "as", or declare the type of its "output"',
  });
  checking.repairs.patch(step, { as: undefined });
  return false;
}

/** Puts a block in the step's place, in which the types of its values are still checked. */
function standIn(step: Step, values: readonly (Value | undefined)[], { repairs }: Checking): false {
  const { id, span } = step;
  const entries = values.flatMap((value) => (value ? [{ key: repairs.unusedName(span), value }] : []));
  const body = entries.length > 0 ? [{ kind: 'let', id: `${id}/let`, span, entries, invalid: true }] : [];
  repairs.patch(step, { kind: 'do', body, as: undefined, invalid: true });
  return false;
}

function isNull(value: Value): boolean {
  return value.kind === 'literal' && value.value === null;
}
