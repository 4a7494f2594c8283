import type { Value } from '../model/value.js';
import { Effects } from './effects.js';
import { Reader } from './meaning.js';
import { type Observed, observedBy } from './observed.js';
import { patchesIn, rootsOf } from './syntax.js';
import { type Definition, expressionsOf } from './uses.js';
import { Variables } from './variables.js';

/** A released definition and the one that would replace it, with what every rule needs to know of them. */
export class Edit {
  readonly variables: Variables;
  /** By the released definition. */
  readonly observed: Observed;
  readonly effects: Effects;
  readonly reader: Reader;
  /** As if nothing could throw or draw, and no order of keys be seen: what the author may have taken a value to mean. */
  readonly lenientReader: Reader;

  constructor(
    readonly before: Definition,
    readonly after: Definition,
  ) {
    this.variables = new Variables(before.workflow, after.workflow);
    this.observed = observedBy(before, this.variables);
    this.effects = new Effects(before.workflow, after.workflow);
    const shared = { releasedPatches: patchesIn(expressionsOf(before.workflow)), variables: this.variables };
    const canThrowOrDraw = this.effects.canThrowOrDraw.bind(this.effects);
    this.reader = new Reader({ ...shared, keyOrder: this.observed.keyOrder ? 'seen' : 'evaluated', canThrowOrDraw });
    this.lenientReader = new Reader({ ...shared, keyOrder: 'ignored', canThrowOrDraw: () => false });
  }

  /** The workflow had no output and now has one. Until a run has ended, nothing has read what it returns. */
  get gainsOutput(): boolean {
    return !this.before.workflow.output && this.after.workflow.output !== undefined;
  }

  canThrowOrDraw(value: Value | undefined): boolean {
    return rootsOf(value).some((root) => this.effects.canThrowOrDraw(root));
  }
}
