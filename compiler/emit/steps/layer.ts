import type { Value } from '../../model/value.js';
import { mayThrow } from '../expressions/traits.js';
import { textCode } from '../expressions/value-code.js';
import type { Later } from '../flow/later.js';
import type { Usage } from '../flow/usage.js';
import type { Doc } from '../printer/doc.js';
import { stringLiteral } from '../printer/literals.js';
import type { Block } from './block.js';
import { arrowFor, generator, openClosure } from './closure.js';
import { packClosure, receive } from './outputs.js';

/** A step's kind, or that with some of its modifiers around it. It declares its names in the block that it is given. */
export interface Layer {
  readonly usage: Usage;
  write(block: Block, later: Later): void;
}

/** Where a step is entered, which it must be before its expressions are evaluated. */
export class Site {
  private enteredIn: Block | undefined;

  /** With no id, it is the workflow's body. */
  constructor(
    private readonly id?: string,
    private readonly entrance: 'step' | 'pass' = 'step',
  ) {}

  /** Code that enters the step and names a method of it. */
  method(block: Block, name: string): string {
    return `${this.code(block)}.${name}`;
  }

  /** For a step that native code carries out. */
  enter(block: Block): void {
    if (this.enteredIn !== block) block.add(this.code(block), ';');
  }

  /** For a step with no expression of its own, which a modifier may have entered already. */
  enterOnce(block: Block): void {
    if (!this.enteredIn) this.enter(block);
  }

  /** Code that enters the step, and gives it. */
  code(block: Block): string {
    this.enteredIn = block;
    return this.id === undefined ? '$.body' : `$.${this.entrance}(${stringLiteral(this.id)})`;
  }
}

/** Neither `log` nor `stage` may raise an error, so the runtime evaluates a text that might. */
export function safeText(block: Block, text: Value, subject: string): Doc {
  if (!mayThrow(text, block.orchestrator.traits)) return textCode(text, block, subject);
  return arrowFor(block, text, {}, (inner) => textCode(text, inner, subject));
}

export interface Wrapping {
  /** All that the wrapped step does. */
  readonly usage: Usage;
  /** What may happen before the body starts, or starts again. */
  readonly meanwhile?: Usage;
  /** What may happen after the body has ended. */
  readonly afterwards?: Usage;
}

/** Writes a call that runs `inner` as a closure and passes its value on. */
export function wrap(block: Block, later: Later, inner: Layer, wrapping: Wrapping, callWith: (body: Doc) => Doc): void {
  const body = openClosure(block, { usage: inner.usage, meanwhile: wrapping.meanwhile });
  inner.write(body, later);
  const outputs = packClosure(body, block, later, wrapping.usage, wrapping.afterwards);
  const code = ['yield* ', callWith(generator(body))];
  if (body.isOpen) receive(block, code, outputs, later, wrapping.usage);
  else neverReturns(block, code);
}

export function neverReturns(block: Block, code: Doc): void {
  block.add(code, ';');
  block.close('throw $.unreachable();');
}
