/** What `send` and `ask` share. */
import type { StepChecker } from '../check/step-checker.js';
import type { Doc } from '../emit/printer/doc.js';
import type { StepWriter } from '../emit/steps/step-writer.js';
import { show } from '../graph/labels.js';
import type { EventDeclaration } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Value } from '../model/value.js';
import * as field from './fields.js';

export interface Addressed {
  /** For `ask`, a request. */
  readonly event: Token;
  readonly workflow: Token;
  readonly to: Value;
  readonly with?: Value;
  /** With an empty value, it is a `null` literal. */
  readonly orStart?: Value;
}

type Addressing = Addressed & { readonly kind: 'send' | 'ask' };

export function addressedFields(key: Addressing['kind'], describeWith: string): field.Fields<Addressed> {
  return {
    event: { ...field.name(key), meaning: { namesEvents: true } },
    workflow: field.required(field.name('workflow'), 'The workflow that `send` or `ask` goes to.'),
    to: field.required(field.instanceId('to'), 'The id of the instance that `send` or `ask` goes to.'),
    with: { ...field.optional(field.value('with'), describeWith), isAlwaysRead: true },
    orStart: {
      ...field.optional(field.value('orStart'), 'The input to start the instance with, if none is running.'),
      isAlwaysRead: true,
      mayBeEmpty: true,
    },
  };
}

/** Gives the event or the request. If that is not known, a stand-in takes the step's place. */
export function checkAddressed(step: Addressing, checker: StepChecker): EventDeclaration | undefined {
  const receiver = checker.workflowNamed(step.workflow);
  const event =
    receiver && (step.kind === 'ask' ? checker.request(step.event, receiver) : checker.event(step.event, receiver));
  if (!event) {
    checker.standIn(step.to, step.with, step.orStart);
    return undefined;
  }
  checker.fills('with', event.payload, payloadNounOf(step), step.event);
  const isEmpty = step.orStart?.kind === 'literal' && step.orStart.value === null;
  if (!receiver.input && !isEmpty) {
    checker.refuse('orStart', `${receiver.name.value} has no input`, 'leave "orStart:" empty');
  }
  return event;
}

/** The arguments that name the workflow and the event, and the options that follow them. */
export function addressedCode(
  step: Addressing,
  writer: StepWriter,
): { names: Doc[]; options: Record<string, Doc | undefined> } {
  const { workflow, signature } = writer.unit.workflow(step.workflow.value);
  const { declaration, symbol } = writer.unit.event(step.workflow.value, step.event.value);
  const subject = `the ${payloadNounOf(step)} of ${declaration.name.value}`;
  const options = {
    to: writer.value(step.to, '"to"'),
    with: step.with && writer.value(step.with, subject, declaration.payload),
    orStart: step.orStart && writer.value(step.orStart, `the input of ${workflow.name.value}`, workflow.input),
  };
  return { names: [writer.use(signature), writer.use(symbol)], options };
}

export function addressedTexts({ event, workflow, to }: Addressed): { label: string; detail: string } {
  return { label: event.value, detail: `to ${workflow.value} ${show(to)}` };
}

function payloadNounOf({ kind }: Addressing): string {
  return kind === 'ask' ? 'input' : 'payload';
}
