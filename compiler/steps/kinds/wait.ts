import type { StepChecker } from '../../check/step-checker.js';
import { call } from '../../emit/printer/doc.js';
import type { StepWriter } from '../../emit/steps/step-writer.js';
import { show } from '../../graph/labels.js';
import { eventOf } from '../../model/events.js';
import type { Workflow } from '../../model/project.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import {
  checkSelection,
  type EventSelection,
  selectedEvents,
  selectionCode,
  selectionFields,
  selectionTexts,
} from '../events.js';
import * as field from '../fields.js';
import { waiting } from '../modifiers.js';

export interface Wait extends EventSelection {
  readonly kind: 'wait';
  readonly key?: Value;
}

export const waitStep: StepDefinition<Wait> = {
  kind: 'wait',
  parse: {
    description: 'Takes the oldest such event or request and gives its payload. With a list, gives `{ name, data }`.',
    fields: {
      ...selectionFields('wait'),
      key: field.optional(field.text('key'), 'The `wait` also takes an event that is published under this text.'),
    },
    modifiers: ['as', ...waiting],
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => 'event' },
  references: ({ events, key, where }) => ({
    events: events.names,
    isKeyed: key !== undefined,
    choosesBy: events.isList ? where : undefined,
  }),
  check(step, checker) {
    if (step.key) checkKey(step, checker);
    return checkSelection(step, checker);
  },
  compare: {
    editable: {},
    result: ({ events }) => events.names.map((name) => ({ of: 'event', name, withName: events.isList })),
  },
  emit: {
    features: (step, workflow) => (step.key ? ['key'] : takesRequest(step, workflow) ? ['requests'] : []),
    write(step, writer) {
      const { code, payload } = step.key ? keyedCode(step, step.key, writer) : selectionCode(step, writer);
      writer.perform(code, payload);
    },
  },
  draw: {
    look: { caption: 'Wait for', icon: 'letter', family: 'pause', shape: 'card' },
    texts: (step) => ({ ...selectionTexts(step), ...(step.key && { detail: `key ${show(step.key)}` }) }),
  },
};

function takesRequest({ events }: Wait, workflow: Workflow): boolean {
  return events.names.some(({ value }) => eventOf(workflow, value)?.reply);
}

function checkKey(step: Wait, checker: StepChecker): void {
  if (takesRequest(step, checker.workflow)) {
    const help = 'a request goes to an instance by its id; to wait for an event by key meanwhile, use a "race"';
    checker.misplaced('key', 'on a wait for a request', help);
  } else if (step.where) {
    const help = 'the wait that a published event is given to must take it; put what "where" tests into the key';
    checker.misplaced('key', 'beside "where"', help);
  } else if (step.key?.kind === 'literal' && String(step.key.value ?? '') === '') {
    const help = 'write what the publisher knows, such as "key: ${ order.reference }"';
    checker.report('wrong-value', step.key.span, { subject: '"key"', expected: 'some text', found: 'empty', help });
    checker.repairs.poison(step.key);
  }
}

function keyedCode(step: Wait, key: Value, writer: StepWriter): ReturnType<typeof selectionCode> {
  const name = writer.helper('keys', step.events.isList ? 'waitAnyByKey' : 'waitByKey');
  const entered = writer.entered();
  const { events, payload } = selectedEvents(step, writer);
  return { code: call(name, entered, events, writer.value(key, '"key"')), payload };
}
