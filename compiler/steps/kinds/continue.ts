import type { StepDefinition } from '../definition.js';

export interface Continue {
  readonly kind: 'continue';
}

export const continueStep: StepDefinition<Continue> = {
  kind: 'continue',
  parse: {
    description: "Goes on to the nearest loop's next iteration.",
    fields: {},
    modifiers: [],
    isAllowedInHandler: false,
    mayBeBare: true,
  },
  scope: { is: 'closed' },
  flow: { is: 'jump', to: 'nextIteration' },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: {
    write(_step, writer) {
      writer.enter();
      writer.block.close(writer.block.place.loop ? 'continue;' : 'throw yield* $.continue();');
    },
  },
  draw: {
    look: { caption: 'Continue', icon: 'loop', family: 'choice', shape: 'terminal' },
    texts: ({ writtenId }) => ({ label: writtenId?.value }),
  },
};
