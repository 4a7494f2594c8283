import { show } from '../../graph/labels.js';
import type { Token } from '../../model/source.js';
import type { Step } from '../../model/step.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface ForEach {
  readonly kind: 'forEach';
  readonly item: Token;
  readonly in: Value;
  readonly index?: Token;
  readonly concurrency?: Value;
  readonly body: readonly Step[];
  readonly collect?: Value;
}

const list = field.value('in', {
  title: 'a list, or an expression such as ${ input.items }',
  type: ['array', 'string'],
  pattern: '\\$\\{',
});

const width = field.value('concurrency', {
  title: 'a whole number from 1, "all" or an expression',
  type: ['integer', 'string'],
  minimum: 1,
  pattern: '^all$|\\$\\{',
  default: 1,
  examples: ['all'],
});

export const forEachStep: StepDefinition<ForEach> = {
  kind: 'forEach',
  parse: {
    description: 'The name of each item of `in`, for the steps of `do`.',
    fields: {
      item: field.variable('forEach'),
      in: field.required(list, 'The list that `forEach` goes through.'),
      index: { ...field.optional(field.variable('index'), 'The name of a counter from 0.'), isReadable: () => true },
      concurrency: {
        ...field.optional(width, 'How many iterations run at once, as a sliding window.'),
        meaning: { whenAbsent: '1' },
      },
      body: field.steps('do', 'a "forEach"'),
      collect: field.optional(
        field.value('collect'),
        'The value of each iteration that ran to its end. The step gives them as a list, in input order.',
      ),
    },
    modifiers: ['as', ...working],
    isAllowedInHandler: false,
    help: 'write "forEach: item", "in: ${ list }" and "do" with its steps',
    dependency: {
      key: 'as',
      needs: 'collect',
      why: { place: 'on a "forEach" with no "collect"', help: 'say what each iteration gives: "collect: ${ value }"' },
    },
  },
  scope: {
    is: 'iteration',
    iteration: (step) => ({ list: step.in, item: step.item, index: step.index, result: step.collect }),
  },
  flow: {
    is: 'loop',
    condition: () => undefined,
    isConcurrent: ({ concurrency }) => !!concurrency && !(concurrency.kind === 'literal' && concurrency.value === 1),
  },
  references: () => ({}),
  check: () => true,
  compare: { editable: {}, result: ({ collect }) => [{ of: 'list', item: collect }] },
  emit: { write: (step, writer) => writer.forEach(step) },
  draw: {
    look: { caption: 'For each', icon: 'loop', family: 'choice', shape: 'frame' },
    texts: (step) => ({
      label: `${step.item.value} in ${show(step.in)}`,
      detail: step.concurrency && `${show(step.concurrency)} at a time`,
    }),
  },
};
