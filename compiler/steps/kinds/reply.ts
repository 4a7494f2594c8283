import { call, type Doc } from '../../emit/printer/doc.js';
import type { StepWriter } from '../../emit/steps/step-writer.js';
import { show } from '../../graph/labels.js';
import type { Token } from '../../model/source.js';
import type { Type } from '../../model/type.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { fallible } from '../modifiers.js';

export interface Reply {
  readonly kind: 'reply';
  readonly request: Token;
  readonly with?: Value;
  readonly error?: Token;
  readonly data?: Value;
}

export const replyStep: StepDefinition<Reply> = {
  kind: 'reply',
  parse: {
    description: 'Answers the request of this name that its branch took last, `with` its output or with an `error`.',
    fields: {
      request: { ...field.name('reply'), meaning: { namesEvents: true } },
      with: field.optional(field.value('with'), 'For `reply`, the output of the request.'),
      error: field.optional(field.name('error'), 'For `reply`, the declared error that the caller gets.'),
      data: field.optional(field.value('data'), 'For `reply`, the `data` of its `error`.'),
    },
    modifiers: fallible,
    isAllowedInHandler: true,
    dependency: {
      key: 'data',
      needs: 'error',
      why: { place: 'without "error"', help: 'add "error"; the output of a request goes under "with"' },
    },
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => undefined },
  references: ({ request, error }) => ({ answers: request, error }),
  check(step, checker) {
    const request = checker.request(step.request, checker.workflow);
    const error = step.error && checker.error(step.error);
    if (!request || (step.error && !error)) return checker.standIn(step.with, step.data);
    if (!step.error) {
      checker.fills('with', request.reply?.output, 'output', step.request);
    } else if (step.with) {
      checker.misplaced('with', 'beside "error"', 'a reply has an output or an error; what an error carries is "data"');
      return checker.standIn(step.data);
    } else {
      checker.fills('data', error?.data, 'data', step.error);
    }
    return true;
  },
  compare: { editable: {} },
  emit: {
    features: () => ['requests'],
    write(step, writer) {
      const name = writer.helper('requests', step.error ? 'replyWithError' : 'reply');
      writer.block.add(call(name, writer.entered(), ...argumentsOf(step, writer)), ';');
    },
  },
  draw: {
    look: { caption: 'Reply', icon: 'reply', family: 'work', shape: 'card' },
    texts: (step) => ({
      label: step.request.value,
      detail: step.error ? `error ${step.error.value}` : step.with && `with ${show(step.with)}`,
    }),
  },
};

function argumentsOf(step: Reply, writer: StepWriter): Doc[] {
  const { declaration, symbol } = writer.unit.event(writer.workflow.name.value, step.request.value);
  const given = (value: Value | undefined, subject: string, type: Type | undefined): Doc[] =>
    value ? [writer.value(value, subject, type)] : [];
  const error = step.error && writer.unit.error(step.error.value);
  const rest = error
    ? [writer.use(error.symbol), ...given(step.data, `the data of ${step.error?.value}`, error.declaration.data)]
    : given(step.with, `the output of ${declaration.name.value}`, declaration.reply?.output);
  return [writer.use(symbol), ...rest];
}
