import { call, object } from '../../emit/printer/doc.js';
import { properties } from '../../emit/printer/literals.js';
import { show } from '../../graph/labels.js';
import type { Token } from '../../model/source.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface Send {
  readonly kind: 'send';
  readonly event: Token;
  readonly workflow: Token;
  readonly to: Value;
  readonly with?: Value;
  /** With an empty value, it is a `null` literal. */
  readonly orStart?: Value;
}

export const sendStep: StepDefinition<Send> = {
  kind: 'send',
  parse: {
    description: 'Raises an event, exactly once, on the instance `to` of `workflow`.',
    fields: {
      event: { ...field.name('send'), meaning: { namesEvents: true } },
      workflow: field.required(field.name('workflow'), 'The workflow that `send` raises the event on.'),
      to: field.required(field.instanceId('to'), 'The id of the instance that `send` raises the event on.'),
      with: { ...field.optional(field.value('with'), 'For `send`, the payload of the event.'), isAlwaysRead: true },
      orStart: {
        ...field.optional(field.value('orStart'), 'The input to start the instance with, if none is running.'),
        isAlwaysRead: true,
        mayBeEmpty: true,
      },
    },
    modifiers: working,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => undefined },
  references: ({ workflow, event, orStart }) => ({
    workflow: { name: workflow, event, starts: orStart !== undefined, awaitsOutput: false },
  }),
  check(step, checker) {
    const receiver = checker.workflowNamed(step.workflow);
    const event = receiver && checker.event(step.event, receiver);
    if (!event) return checker.standIn(step.to, step.with, step.orStart);
    checker.fills('with', event.payload, 'payload', step.event);
    const isEmpty = step.orStart?.kind === 'literal' && step.orStart.value === null;
    if (!receiver.input && !isEmpty) {
      checker.refuse('orStart', `${receiver.name.value} has no input`, 'leave "orStart:" empty');
    }
    return true;
  },
  compare: { editable: {} },
  emit: {
    features: ({ orStart }) => (orStart ? ['send', 'orStart'] : ['send']),
    write(step, writer) {
      const method = writer.method('send');
      const { workflow, signature } = writer.unit.workflow(step.workflow.value);
      const { declaration, symbol } = writer.unit.event(step.workflow.value, step.event.value);
      const options = properties({
        to: writer.value(step.to, '"to"'),
        with: step.with && writer.value(step.with, `the payload of ${declaration.name.value}`, declaration.payload),
        orStart: step.orStart && writer.value(step.orStart, `the input of ${workflow.name.value}`, workflow.input),
      });
      writer.perform(call(method, writer.use(signature), writer.use(symbol), object(options)));
    },
  },
  draw: {
    look: { caption: 'Send', icon: 'send', family: 'work', shape: 'card' },
    texts: ({ event, workflow, to }) => ({ label: event.value, detail: `to ${workflow.value} ${show(to)}` }),
  },
};
