import type { Value } from '../../model/value.js';
import { isEventful } from '../expressions/traits.js';
import { textCode } from '../expressions/value-code.js';
import type { Later } from '../flow/later.js';
import type { Usage } from '../flow/usage.js';
import { call, type Doc } from '../printer/doc.js';
import { stringLiteral } from '../printer/literals.js';
import type { Block } from './block.js';
import { arrowFor, generator, openClosure } from './closure.js';
import { packClosure, receive } from './parcel.js';

/** A step's kind, or that with some of its modifiers around it. It declares its names in the block that it is given. */
export interface Layer {
  readonly usage: Usage;
  write(block: Block, later: Later): void;
}

/** Where a step is entered. The first code that it gives also sets the stage. */
export class Site {
  private isEntered = false;

  /** With no id, it is the workflow's body. */
  constructor(
    private readonly id?: string,
    private readonly stage?: Value,
  ) {}

  /** Code that enters the step and gives its `Step`. */
  code(block: Block): Doc {
    if (this.id === undefined) return '$.body';
    const step = `$.step(${stringLiteral(this.id)})`;
    const stage = this.isEntered ? undefined : this.stage;
    this.isEntered = true;
    return stage ? call([step, '.stage'], safeText(block, stage, 'the stage')) : step;
  }

  /** Code that calls a method of the `Step`. It must be asked for before the arguments are written. */
  method(block: Block, name: string): Doc {
    return [this.code(block), `.${name}`];
  }

  /** For a step that native code carries out. */
  enter(block: Block): void {
    block.add(this.code(block), ';');
  }

  enterOnce(block: Block): void {
    if (!this.isEntered) this.enter(block);
  }
}

/** Neither `log` nor `stage` may raise an error, so the runtime evaluates a text that might. */
export function safeText(block: Block, text: Value, subject: string): Doc {
  if (!isEventful(text, block.orchestrator.traits)) return textCode(text, block, subject);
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
  const parcel = packClosure(body, block, later, wrapping.usage, wrapping.afterwards);
  const code = ['yield* ', callWith(generator(body))];
  if (body.isOpen) receive(block, code, parcel, later, wrapping.usage);
  else neverReturns(block, code);
}

export function neverReturns(block: Block, code: Doc): void {
  block.add(code, ';');
  block.close('throw $.unreachable();');
}
