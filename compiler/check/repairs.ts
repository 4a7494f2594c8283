import type { Wording } from '../diagnostics/rule.js';
import { anything, invalidValue } from '../model/invalid.js';
import type { Span, Token } from '../model/source.js';
import type { Value } from '../model/value.js';

/**
 * The edits that make a model with mistakes well-formed, so that its types can be checked in the same run with no
 * error that follows from another. Nothing is ever built from the result.
 */
export class Repairs {
  private readonly replacements = new Map<object, object | undefined>();
  private names = 0;

  replace<Node extends object>(node: Node, replacement: Node): void {
    this.replacements.set(node, replacement);
  }

  /** Changes some properties, on top of any earlier change. `undefined` takes one away. */
  patch(node: object, changes: object): void {
    this.replacements.set(node, { ...(this.replacements.get(node) ?? node), ...changes });
  }

  remove(node: object): void {
    this.replacements.set(node, undefined);
  }

  changes(node: object): boolean {
    return this.replacements.has(node);
  }

  removes(node: object): boolean {
    return this.replacements.has(node) && this.replacements.get(node) === undefined;
  }

  poison(value: Value): void {
    this.replace(value, invalidValue(value.span));
  }

  /** A name for a variable that nothing reads. */
  unusedName(span: Span): Token {
    return { value: `_unused${++this.names}`, span };
  }

  applyTo<Root extends object>(root: Root): Root {
    if (this.replacements.size === 0) return root;
    // A release holds its workflow twice, and the two must stay one.
    const done = new Map<object, unknown>();
    const rebuild = (given: unknown): unknown => {
      if (typeof given !== 'object' || given === null) return given;
      if (!done.has(given)) done.set(given, copy(this.replacements.has(given) ? this.replacements.get(given) : given));
      return done.get(given);
    };
    const copy = (node: object | undefined): unknown => {
      if (Array.isArray(node)) return node.map(rebuild).filter((item) => item !== undefined);
      const entries = Object.entries(node ?? {}).map(([key, value]) => [key, rebuild(value)]);
      return node && Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    };
    return rebuild(root) as Root;
  }
}

/** Whether a type error is about code that holds a stand-in, which the author never wrote. A quote may be cut short. */
export function quotesRepair({ message, help = '' }: Wording): boolean {
  return (message + help).includes(anything.slice(0, 4));
}
