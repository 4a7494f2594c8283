import { slotCode } from '../expressions/value-code.js';
import { call, type Doc } from '../printer/doc.js';
import { literal } from '../printer/literals.js';
import type { Block } from './block.js';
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
        canReturn ? ['return', value.map((code) => [' ', code])] : ['throw ', call('$.return', ...value)],
        ';',
      );
      break;
    }
    case 'continueAsNew': {
      const value = step.value ? [slotCode(step.value, block, `the input of ${name.value}`, input)] : [];
      block.close('throw ', call('$.continueAsNew', ...value), ';');
      break;
    }
    case 'continue':
      block.close(loop ? 'continue;' : 'throw $.continue();');
      break;
    case 'break':
      if (!loop) {
        block.close('throw $.break();');
        break;
      }
      loop.breaks.push(block.facts);
      loop.isBrokenFromSwitch ||= inSwitch;
      block.close('break', loop.label, ';');
      break;
  }
}

function failArguments(block: Block, { message, error, data }: StepOf<'fail'>): Doc[] {
  const text =
    message.kind === 'literal' ? literal(String(message.value ?? '')) : slotCode(message, block, 'the message');
  if (!error) return [text];
  const declared = block.orchestrator.unit.errors.get(error.value);
  if (!declared) return [text, `{ name: ${literal(error.value)} }`];
  const given = data ? [slotCode(data, block, `the data of ${error.value}`, declared.declaration.data)] : [];
  return [text, block.module.use(declared.symbol), ...given];
}
