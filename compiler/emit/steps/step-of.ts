import type { Step } from '../../model/step.js';

/** The steps of some kinds. */
export type StepOf<Kind extends Step['kind']> = Step & { readonly kind: Kind };
