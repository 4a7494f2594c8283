import type { Value } from '../../model/value.js';
import { conditionCode, slotCode } from '../expressions/value-code.js';
import type { Facts } from '../flow/facts.js';
import type { Later } from '../flow/later.js';
import { constant } from '../flow/scope.js';
import { usageOfKind, waiting } from '../flow/usage.js';
import { call, type Doc, list, mark, object } from '../printer/doc.js';
import { properties } from '../printer/literals.js';
import type { Block } from './block.js';
import { resultOf } from './calls.js';
import { arrowFor } from './closure.js';
import { editableText } from './editable.js';
import { type Site, safeText } from './layer.js';
import { receive } from './parcel.js';
import type { StepOf } from './step-of.js';

type Operation = StepOf<'wait' | 'discard' | 'waitUntil' | 'sleep' | 'sleepUntil' | 'send' | 'log' | 'stage'>;

export function writeOperation(block: Block, step: Operation, site: Site, later: Later): void {
  if (step.kind === 'wait' || step.kind === 'discard') {
    writeWait(block, step, site, later);
    return;
  }
  const method = site.method(block, step.kind);
  const waitFor = (...parts: Doc[]): void => {
    block.add('yield* ', call(method, ...parts), ';');
    block.forget(usageOfKind(step));
  };
  switch (step.kind) {
    case 'log':
    case 'stage':
      block.add(call(method, safeText(block, step.text, `the ${step.kind}`)), ';');
      break;
    case 'sleep':
      waitFor(editableText(block, step.duration, 'the duration'));
      break;
    case 'sleepUntil':
      waitFor(slotCode(step.time, block, 'the time'));
      break;
    case 'send':
      waitFor(...sendArguments(block, step));
      break;
    case 'waitUntil': {
      const { condition } = step;
      waitFor(arrowFor(block, condition, { meanwhile: waiting }, (inner) => conditionCode(condition, inner)));
      assume(block, block.test(condition).yes, later, () => conditionCode(condition, block));
      break;
    }
  }
}

/** Tells TypeScript of a condition that the runtime found to hold, if later steps gain by it. */
export function assume(block: Block, facts: Facts, later: Later, condition: () => Doc): void {
  if (!facts.all().some((fact) => !block.facts.holds(fact) && later.reads(fact.key))) return;
  block.add(mark({ kind: 'echo' }, call(block.module.helper('assume'), condition())), ';');
  block.facts = facts;
}

function writeWait(block: Block, step: StepOf<'wait' | 'discard'>, site: Site, later: Later): void {
  const { unit, workflow } = block.orchestrator;
  const method = site.method(block, step.list ? `${step.kind}Any` : step.kind);
  const events = step.events.map((name) => unit.event(workflow.name.value, name.value));
  const names = events.map(({ symbol }) => block.module.use(symbol));
  const payload = step.list ? undefined : events[0]?.declaration.payload;
  const usage = usageOfKind(step);
  const filter = (where: Value): Doc =>
    arrowFor(block, where, { meanwhile: usage, parameters: [constant('event', payload)] }, (inner) =>
      conditionCode(where, inner),
    );
  const code = call(method, step.list ? list(names) : names, ...(step.where ? [filter(step.where)] : []));
  if (step.kind === 'discard') block.add(code, ';');
  else receive(block, ['yield* ', code], resultOf(step, payload), later, usage);
}

function sendArguments(block: Block, step: StepOf<'send'>): Doc[] {
  const { unit } = block.orchestrator;
  const { workflow, signature } = unit.workflow(step.workflow.value);
  const { declaration, symbol } = unit.event(step.workflow.value, step.event.value);
  const options = properties({
    to: slotCode(step.to, block, '"to"'),
    with: step.with && slotCode(step.with, block, `the payload of ${declaration.name.value}`, declaration.payload),
    orStart: step.orStart && slotCode(step.orStart, block, `the input of ${workflow.name.value}`, workflow.input),
  });
  return [block.module.use(signature), block.module.use(symbol), object(options)];
}
