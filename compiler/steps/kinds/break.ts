import type { StepDefinition } from '../definition.js';

export interface Break {
  readonly kind: 'break';
}

export const breakStep: StepDefinition<Break> = {
  kind: 'break',
  parse: {
    description: 'Leaves the nearest loop, and cancels its other running iterations.',
    fields: {},
    modifiers: [],
    isAllowedInHandler: false,
    mayBeBare: true,
  },
  scope: { is: 'closed' },
  flow: { is: 'jump', to: 'afterLoop' },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: {
    write(_step, writer) {
      const { block } = writer;
      const { loop, inSwitch } = block.place;
      writer.enter();
      if (!loop) {
        block.close('throw yield* $.break();');
        return;
      }
      loop.breaks.push(block.facts);
      loop.isBrokenFromSwitch ||= inSwitch;
      block.close('break', loop.label, ';');
    },
  },
  draw: {
    look: { caption: 'Break', icon: 'leave', family: 'choice', shape: 'terminal' },
    texts: ({ writtenId }) => ({ label: writtenId?.value }),
  },
};
