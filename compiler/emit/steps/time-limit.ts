import { parseDuration } from '../../../runtime/data/duration.js';
import { isRemark } from '../../model/remarks.js';
import type { Boundary, Step } from '../../model/step.js';
import { bodiesOf } from '../../model/walk.js';
import { kindOf, waitOf } from '../../steps/lookup.js';
import { keyOf } from '../expressions/references.js';
import { slotCode } from '../expressions/value-code.js';
import type { Later } from '../flow/later.js';
import { combine, type Usage, usageOfSteps, usageOfValues, waiting } from '../flow/usage.js';
import { block as braces, call, type Doc, lines, object } from '../printer/doc.js';
import { properties, stringLiteral } from '../printer/literals.js';
import type { Block } from './block.js';
import { generator, openClosure } from './closure.js';
import { editableText } from './editable.js';
import { type Layer, type Site, wrap } from './layer.js';
import { isEmpty, packClosure, unpackFacts, unpackNames } from './outputs.js';
import type { PartialBindings } from './so-far.js';
import { writeScoped } from './steps.js';

type Bounded = Boundary & (Step | { readonly steps: readonly Step[] });

export function withTimeLimit(inner: Layer, bounded: Bounded, site: Site): Layer {
  const { timeout, deadline, onTimeout } = bounded;
  if (!timeout && !deadline) return inner;
  const usage = combine(inner.usage, usageOfValues(timeout, deadline), waiting);
  return {
    usage: combine(usage, usageOfSteps(onTimeout)),
    write(block, later) {
      const method = site.method(block, onTimeout ? 'within' : 'limit');
      const callWith = (body: Doc): Doc => call(method, boundCode(block, bounded), body);
      const partial = block.orchestrator.partialBindings.get(bounded);
      const id = 'kind' in bounded ? bounded.id : '';
      if (onTimeout) writeWithin(block, later, { id, inner, usage, onTimeout, callWith, partial });
      else wrap(block, later, inner, { usage }, callWith);
    },
  };
}

interface Within {
  /** Empty for the workflow's body. */
  readonly id: string;
  readonly inner: Layer;
  readonly usage: Usage;
  readonly onTimeout: readonly Step[];
  readonly partial: PartialBindings | undefined;
  callWith(body: Doc): Doc;
}

function writeWithin(block: Block, later: Later, { id, inner, usage, onTimeout, partial, callWith }: Within): void {
  const writeLate = (): Block =>
    writeScoped(block.nest(block.facts, { handled: () => stringLiteral(id) }), onTimeout, later);
  const body = openClosure(block, { usage: inner.usage });
  inner.write(body, later);
  const outputs = packClosure(body, block, later, usage);
  const code = ['yield* ', callWith(generator(body))];
  if (!body.isOpen || (onTimeout.length === 0 && isEmpty(outputs))) {
    block.add(code, ';');
    block.forget(usage);
    const late = writeLate();
    if (late.statements.length > 0)
      block.add(late.scope.own.size > 0 ? braces(late.statements) : lines(late.statements));
    block.continueFrom(late.exitFacts());
    return;
  }

  const inTime = block.module.names.claim('inTime');
  const value = `${inTime}.value`;
  block.add(`const ${inTime} = `, code, ';');
  block.forget(usage);
  const late = writeLate();
  if (!late.isOpen) {
    block.add(`if (!${inTime}) `, braces(late.statements));
    unpackNames(block, outputs, later, value, false);
    unpackFacts(block, outputs, value);
    return;
  }

  // What the body found out is of use only if the other path found it out too.
  const punctual = block.nest();
  const lateKeys = new Set(
    late
      .outerFacts()
      .all()
      .map((fact) => fact.key),
  );
  unpackFacts(
    punctual,
    { ...outputs, facts: outputs.facts.filter(({ reference }) => lateKeys.has(keyOf(reference))) },
    value,
  );
  const otherwise = punctual.statements.length > 0 ? [' else ', braces(punctual.statements)] : '';
  if (late.statements.length > 0 || otherwise) block.add(`if (!${inTime}) `, braces(late.statements), otherwise);
  else if (outputs.variables.length === 0) block.add(`void ${inTime};`);
  block.continueFrom(late.exitFacts(), punctual.exitFacts());
  unpackNames(block, outputs, later, `${inTime}?.value`, true, partial);
}

function boundCode(block: Block, bounded: Bounded): Doc {
  const { timeout, deadline } = bounded;
  const isAhead = timeout?.kind === 'literal' && (parseDuration(String(timeout.value)) ?? 0) > 0;
  return object(
    properties({
      timeout: timeout && editableText(block, timeout, 'the timeout'),
      deadline: deadline && slotCode(deadline, block, 'the deadline'),
      waits: !isAhead && beginsWithWait('kind' in bounded ? [bounded] : bounded.steps) && 'true',
    }),
  );
}

function beginsWithWait(steps: readonly Step[]): boolean {
  const first = steps.find((step) => !isInstant(step));
  return first !== undefined && (waitOf(first) === 'event' || bodiesOf(first).some(beginsWithWait));
}

function isInstant(step: Step): boolean {
  const { flow } = kindOf(step);
  return flow.is === 'remark' || flow.is === 'computation' || isRemark(step);
}
