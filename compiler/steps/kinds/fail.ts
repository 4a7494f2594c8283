import { call, type Doc } from '../../emit/printer/doc.js';
import { literal } from '../../emit/printer/literals.js';
import type { StepWriter } from '../../emit/steps/step-writer.js';
import { show } from '../../graph/labels.js';
import type { Token } from '../../model/source.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';

export interface Fail {
  readonly kind: 'fail';
  readonly message: Value;
  readonly error?: Token;
  readonly data?: Value;
}

export const failStep: StepDefinition<Fail> = {
  kind: 'fail',
  parse: {
    description:
      'Raises `Failed`, or the declared `error`, with this message. `${ error }` raises a caught error again.',
    fields: {
      message: field.text('fail'),
      error: field.optional(field.name('error'), 'The declared error that `fail` raises.'),
      data: field.optional(field.value('data'), 'The `data` of the error that `fail` raises.'),
    },
    modifiers: ['catch'],
    isAllowedInHandler: false,
    dependency: { key: 'data', needs: 'error' },
  },
  scope: { is: 'closed' },
  flow: { is: 'raise', reason: ({ message }) => message },
  references: ({ error }) => ({ error }),
  check(step, checker) {
    if (!step.error) return true;
    const error = checker.error(step.error);
    if (error) checker.fills('data', error.data, 'data', step.error);
    else checker.repairs.patch(step, { error: undefined, data: undefined });
    return true;
  },
  compare: { editable: { message: { fingerprint: 'value', isCatchable: false, identifies: false } } },
  emit: {
    write(step, writer) {
      const { block } = writer;
      const fault = call(writer.method('fail'), ...argumentsOf(step, writer));
      // So that `retry()` goes on from the step whose error or timeout was handled, and not from this one.
      const handled = raisesCaught(step) ? undefined : block.place.handled?.();
      block.close('throw ', handled ? call('$.after', handled, fault) : fault, ';');
    },
  },
  draw: {
    look: { caption: 'Fail', icon: 'warning', family: 'failure', shape: 'terminal' },
    texts: ({ error, message }) => (error ? { label: error.value, detail: show(message) } : { label: show(message) }),
  },
};

function raisesCaught({ message, error }: Fail): boolean {
  return !error && message.kind === 'expression' && message.code.trim() === 'error';
}

function argumentsOf({ message, error, data }: Fail, writer: StepWriter): Doc[] {
  const reason = (): Doc => `string | ${writer.block.module.helperType('ErrorRecord')}`;
  const text =
    message.kind === 'literal' ? literal(String(message.value ?? '')) : writer.editable(message, 'the message', reason);
  if (!error) return [text];
  const declared = writer.unit.errors.get(error.value);
  if (!declared) return [text, `{ name: ${literal(error.value)} }`];
  if (!data) return [text, writer.use(declared.symbol)];
  const [subject, type] = [`the data of ${error.value}`, declared.declaration.data];
  // It is evaluated after the message.
  const given = writer.mayThrow(message)
    ? writer.editableValue(data, subject, type)
    : writer.value(data, subject, type);
  return [text, writer.use(declared.symbol), given];
}
