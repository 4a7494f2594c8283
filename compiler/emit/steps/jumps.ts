import { mayThrow } from '../expressions/traits.js';
import { slotCode } from '../expressions/value-code.js';
import { call, type Doc } from '../printer/doc.js';
import { literal } from '../printer/literals.js';
import type { Block } from './block.js';
import { deferred, editablePayload } from './editable.js';
import type { Site } from './layer.js';
import type { StepOf } from './step-of.js';

export function writeJump(
  block: Block,
  step: StepOf<'break' | 'continue' | 'return' | 'continueAsNew' | 'fail'>,
  site: Site,
): void {
  if (step.kind === 'fail') {
    block.close('throw ', call(site.method(block, 'fail'), ...failArguments(block, step)), ';');
    return;
  }
  site.enter(block);
  const { name, input, output } = block.orchestrator.workflow;
  const { loop, canReturn, inSwitch } = block.place;
  switch (step.kind) {
    case 'return': {
      const value = step.value && output ? [slotCode(step.value, block, `the output of ${name.value}`, output)] : [];
      block.close(
        canReturn ? ['return', value.map((code) => [' ', code])] : ['throw yield* ', call('$.return', ...value)],
        ';',
      );
      break;
    }
    case 'continueAsNew': {
      const value = step.value ? [slotCode(step.value, block, `the input of ${name.value}`, input)] : [];
      block.close('throw yield* ', call('$.continueAsNew', ...value), ';');
      break;
    }
    case 'continue':
      block.close(loop ? 'continue;' : 'throw yield* $.continue();');
      break;
    case 'break':
      if (!loop) {
        block.close('throw yield* $.break();');
        break;
      }
      loop.breaks.push(block.facts);
      loop.isBrokenFromSwitch ||= inSwitch;
      block.close('break', loop.label, ';');
      break;
  }
}

function failArguments(block: Block, { message, error, data }: StepOf<'fail'>): Doc[] {
  const reason = (): Doc => `string | ${block.module.helperType('ErrorRecord')}`;
  const text =
    message.kind === 'literal'
      ? literal(String(message.value ?? ''))
      : deferred(block, message, reason, (inner) => slotCode(message, inner, 'the message'));
  if (!error) return [text];
  const declared = block.orchestrator.unit.errors.get(error.value);
  if (!declared) return [text, `{ name: ${literal(error.value)} }`];
  if (!data) return [text, block.module.use(declared.symbol)];
  const [subject, type] = [`the data of ${error.value}`, declared.declaration.data];
  // It is evaluated after the message.
  const isAfter = mayThrow(message, block.orchestrator.traits);
  const given = isAfter ? editablePayload(block, data, subject, type) : slotCode(data, block, subject, type);
  return [text, block.module.use(declared.symbol), given];
}
