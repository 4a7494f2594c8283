import type { Step } from '../../model/step.js';
import type { Value } from '../../model/value.js';
import { isEventful } from '../expressions/traits.js';
import { conditionCode, expectEnumIn, valueCode } from '../expressions/value-code.js';
import type { Later } from '../flow/later.js';
import { block as braces, type Doc, indent, lines, mark, newline, parenthesized } from '../printer/doc.js';
import { literal, stringLiteral } from '../printer/literals.js';
import type { Block } from './block.js';
import type { Site } from './layer.js';
import type { StepOf } from './step-of.js';
import { writeScoped } from './steps.js';

/** For a guard or a `collect`: says which step it belongs to, if that can matter. */
export function evaluateAt(block: Block, step: Step, value: Value): void {
  if (isEventful(value, block.orchestrator.traits)) block.add(`$.at(${stringLiteral(step.id)});`);
}

export function writeIf(block: Block, step: StepOf<'if'>, site: Site, later: Later): void {
  site.enter(block);
  const condition = conditionCode(step.condition, block);
  const { yes, no } = block.test(step.condition);
  const then = writeScoped(block.nest(yes), step.body, later);
  const otherwise = writeScoped(block.nest(no), step.else ?? [], later);
  const tail = otherwise.statements.length > 0 ? [' else ', braces(otherwise.statements)] : '';
  block.add('if ', parenthesized(condition), ' ', braces(then.statements), tail);
  block.continueFrom(then.exitFacts(), otherwise.exitFacts());
}

export function writeSwitch(block: Block, step: StepOf<'switch'>, site: Site, later: Later): void {
  site.enter(block);
  const value = valueCode(step.value, block, {
    role: { kind: 'switch', cases: step.cases, hasElse: step.else !== undefined },
  });
  if (!step.else) expectEnumIn(step.value, block);
  let unmatched = block.facts;
  const clauses = step.cases.map(({ match, steps }, index) => {
    const { yes, no } = block.test(step.value, unmatched);
    // With no `else` the cases cover the type, so the last is simply what the others leave.
    const isLeftOver = !step.else && index > 0 && index === step.cases.length - 1;
    const body = writeScoped(block.nest(isLeftOver ? unmatched : yes, { inSwitch: true }), steps, later);
    unmatched = no;
    return { label: ['case ', mark({ kind: 'case', token: match }, literal(match.value)), ':'], body };
  });
  const rest = writeScoped(block.nest(unmatched, { inSwitch: true }), step.else ?? [], later);
  if (!step.else) rest.close('throw $.unreachable();');

  const code = clauses.map(({ label, body }) => clause(label, body, body.isOpen));
  const last = rest.statements.length > 0 ? [clause('default:', rest, false)] : [];
  block.add('switch ', parenthesized(value), ' ', braces([...code, ...last]));
  block.continueFrom(...clauses.map(({ body }) => body.exitFacts()), rest.exitFacts());
}

function clause(label: Doc, body: Block, needsBreak: boolean): Doc {
  const statements = needsBreak ? [...body.statements, 'break;'] : body.statements;
  return body.scope.own.size > 0 ? [label, ' ', braces(statements)] : [label, indent(newline, lines(statements))];
}
