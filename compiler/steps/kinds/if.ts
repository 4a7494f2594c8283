import { block as braces, parenthesized } from '../../emit/printer/doc.js';
import { show } from '../../graph/labels.js';
import type { Step } from '../../model/step.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface If {
  readonly kind: 'if';
  readonly condition: Value;
  readonly body: readonly Step[];
  readonly else?: readonly Step[];
}

/** Patches stand on its condition, and it may be rewritten as a guard, so the passes have rules for it by name too. */
export const ifStep: StepDefinition<If> = {
  kind: 'if',
  parse: {
    description: 'Beside `then`, chooses a branch. On any other step, skips the step when false.',
    fields: {
      condition: field.condition('if'),
      body: field.required(field.steps('then'), 'The steps for when `if` is true.'),
      else: field.optional(field.steps('else', 'an "else"'), 'For `if`, the steps for when it is false.'),
    },
    modifiers: working,
    isAllowedInHandler: true,
  },
  scope: { is: 'closed' },
  flow: {
    is: 'choice',
    subject: ({ condition }) => condition,
    paths: (step) => [
      { label: 'yes', match: true, steps: step.body },
      { label: 'no', match: false, steps: step.else ?? [] },
    ],
    mustMatch: () => false,
  },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: {
    write(step, writer) {
      const { block } = writer;
      writer.enter();
      const condition = writer.condition(step.condition);
      const { yes, no } = block.test(step.condition);
      const then = writer.scoped(block.nest(yes), step.body);
      const otherwise = writer.scoped(block.nest(no), step.else ?? []);
      const tail = otherwise.statements.length > 0 ? [' else ', braces(otherwise.statements)] : '';
      block.add('if ', parenthesized(condition), ' ', braces(then.statements), tail);
      block.continueFrom(then.exitFacts(), otherwise.exitFacts());
    },
  },
  draw: {
    look: { caption: 'If', icon: 'diamond', family: 'choice', shape: 'decision' },
    texts: ({ condition }) => ({ label: show(condition) }),
  },
};
