import type { Later } from '../flow/later.js';
import type { Doc } from '../printer/doc.js';
import type { Block } from './block.js';
import { annotationOf, isEmpty, type Parcel, pack, unpackFacts, unpackNames } from './parcel.js';
import type { Ledger } from './so-far.js';

/** Brings the names of a native `if` or `try` block out of it. Make it before that statement is added. */
export class Hoisting {
  private readonly parcel: Parcel;
  private readonly holder: string | undefined;

  /** With `mayBeAbsent`, the code after the statement can be reached without passing the end of `inner`. */
  constructor(
    private readonly outer: Block,
    inner: Block,
    private readonly later: Later,
    private readonly mayBeAbsent: boolean,
    private readonly ledger?: Ledger,
  ) {
    const last = inner.lastBinding;
    const target: Doc[] = [];
    this.parcel = pack(
      inner,
      later,
      () => false,
      (code) => [target, ' = ', code, ';'],
    );
    if (isEmpty(this.parcel)) return;

    const [only] = this.parcel.variables;
    if (!ledger && this.parcel.isBare && only?.type && only === last?.variable) {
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
    unpackNames(this.outer, this.parcel, this.later, this.holder, this.mayBeAbsent, this.ledger);
    if (!this.mayBeAbsent) unpackFacts(this.outer, this.parcel, this.holder);
  }
}
