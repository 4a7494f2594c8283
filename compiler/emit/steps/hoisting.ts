import type { Later } from '../flow/later.js';
import type { Doc } from '../printer/doc.js';
import type { Block } from './block.js';
import { annotationOf, isEmpty, type Outputs, pack, unpackFacts, unpackNames } from './outputs.js';
import type { PartialBindings } from './so-far.js';

/** Brings the names of a native `if` or `try` block out of it. Make it before that statement is added. */
export class Hoisting {
  private readonly outputs: Outputs;
  private readonly holder: string | undefined;

  /** With `mayBeAbsent`, the code after the statement can be reached without passing the end of `inner`. */
  constructor(
    private readonly outer: Block,
    inner: Block,
    private readonly later: Later,
    private readonly mayBeAbsent: boolean,
    private readonly partial?: PartialBindings,
  ) {
    const last = inner.lastBinding;
    const target: Doc[] = [];
    this.outputs = pack(
      inner,
      later,
      () => false,
      (code) => [target, ' = ', code, ';'],
    );
    if (isEmpty(this.outputs)) return;

    const [only] = this.outputs.variables;
    if (!partial && this.outputs.isBare && only?.type && only === last?.variable) {
      const variable = { ...only, isConstant: false, isOptional: mayBeAbsent || (only.isOptional ?? false) };
      target.push(outer.declare(variable));
      outer.add('let ', target, annotationOf(outer, variable), ';');
    } else {
      this.holder = outer.module.names.claim('bound');
      target.push(this.holder);
      outer.add(`let ${this.holder};`);
    }
  }

  /** Call it once the statement has been added. */
  finish(): void {
    if (!this.holder || !this.outer.isOpen) return;
    unpackNames(this.outer, this.outputs, this.later, this.holder, this.mayBeAbsent, this.partial);
    if (!this.mayBeAbsent) unpackFacts(this.outer, this.outputs, this.holder);
  }
}
