import type { Step } from '../../model/step.js';
import type { Type } from '../../model/type.js';
import { slotCode } from '../expressions/value-code.js';
import type { Later } from '../flow/later.js';
import { constant } from '../flow/scope.js';
import { combine, usageOfKind, waiting } from '../flow/usage.js';
import { call, type Doc, object } from '../printer/doc.js';
import { properties } from '../printer/literals.js';
import type { Export } from '../printer/module.js';
import type { Block } from './block.js';
import { undoCode } from './compensation.js';
import { editablePayload, editableRetry, editableText } from './editable.js';
import type { Site } from './layer.js';
import { emptyParcel, type Parcel, receive } from './parcel.js';
import type { StepOf } from './step-of.js';

interface Callee {
  readonly method: string;
  readonly name: string;
  readonly symbol: Export;
  readonly input: Type | undefined;
  readonly output: Type | undefined;
}

export function writeCall(block: Block, step: StepOf<'call' | 'run'>, site: Site, later: Later): void {
  const callee = calleeOf(block, step);
  const method = site.method(block, callee.method);
  const usage = combine(usageOfKind(step), step.retry && waiting);
  const parcel = resultOf(step, callee.output);
  const subject = `the input of ${callee.name}`;
  const input =
    step.with &&
    (step.kind === 'call'
      ? editablePayload(block, step.with, subject, callee.input)
      : slotCode(step.with, block, subject, callee.input));
  const options = properties({
    instanceId: step.kind === 'run' && step.instanceId && editableText(block, step.instanceId, 'the instanceId'),
    ignoresOutput: step.kind === 'run' && !step.detach && !step.as && callee.output && 'true',
    retry: step.retry && editableRetry(block, step.retry),
    attemptTimeout:
      step.kind === 'call' && step.attemptTimeout && editableText(block, step.attemptTimeout, 'the attemptTimeout'),
    compensate: step.compensate && undoCode(block, step, step.compensate, parcel, usage),
  });
  const rest: Doc[] = options.length > 0 ? [input ?? 'undefined', object(options)] : input ? [input] : [];
  receive(block, ['yield* ', call(method, block.module.use(callee.symbol), ...rest)], parcel, later, usage);
}

/** The value of a step, as its `as` names it. */
export function resultOf(step: Step, type?: Type): Parcel {
  return step.as ? { variables: [constant(step.as.value, type)], facts: [], isBare: true } : emptyParcel;
}

function calleeOf({ orchestrator }: Block, step: StepOf<'call' | 'run'>): Callee {
  if (step.kind === 'call') {
    const { declaration, symbol } = orchestrator.unit.activity(step.activity.value);
    orchestrator.activities.add(symbol);
    return { method: 'call', name: step.activity.value, symbol, input: declaration.input, output: declaration.output };
  }
  const { workflow, signature } = orchestrator.unit.workflow(step.workflow.value);
  const output: Type | undefined = step.detach
    ? { kind: 'primitive', name: 'string', span: step.span }
    : workflow.output;
  return {
    method: step.detach ? 'detach' : 'child',
    name: step.workflow.value,
    symbol: signature,
    input: workflow.input,
    output,
  };
}
