import { ts } from 'ts-morph';
import { quote } from '../../runtime/data/words.js';
import { type Code, type Details, type Problem, problem } from '../diagnostics/catalogue.js';
import type { Span } from '../model/source.js';
import type { Describer } from './describe.js';
import type { SourceMap } from './source-map.js';
import { isAbsent, isNull, isUndefined } from './types.js';

/** The mistakes found in one generated file, with what is needed to word them. */
export class Findings {
  readonly problems: Problem[] = [];
  /** Those that may only follow from another, and so count only in a project that has no other. */
  readonly doubtful: Problem[] = [];
  /** A `forEach` has something other than a list, which leaves its item the type `unknown`. */
  hasUnknownItem = false;
  private readonly blamed: ts.Node[] = [];

  constructor(
    readonly checker: ts.TypeChecker,
    readonly map: SourceMap,
    readonly describe: Describer,
  ) {}

  report<C extends Code>(code: C, node: ts.Node, details: Details<C>, span: Span = this.map.spanOf(node)): void {
    this.blamed.push(node);
    this.problems.push(problem(code, span, details));
  }

  doubt<C extends Code>(code: C, node: ts.Node, details: Details<C>): void {
    this.doubtful.push(problem(code, this.map.spanOf(node), details));
  }

  /** Whether a mistake inside the node has been reported, so that its type means little. */
  isBlamed(node: ts.Node): boolean {
    return this.blamed.some((other) => node.pos <= other.pos && other.end <= node.end);
  }

  typeOf(node: ts.Node): ts.Type {
    return this.checker.getTypeAtLocation(node);
  }

  /** The author's text in quotes, or words that stand for it. */
  quoted(node: ts.Node): string {
    const text = this.map.textOf(node);
    return text === undefined ? 'this value' : quote(text);
  }

  reportAbsent(node: ts.Node, members: readonly ts.Type[], isRead = false): void {
    const absent = members.filter(isAbsent);
    const words = [absent.some(isNull) && 'null', absent.some(isUndefined) && 'undefined'].filter(Boolean);
    const code = this.map.textOf(node) ?? 'this value';
    this.report('possibly-absent', node, { code, absent: words.join(' or '), isRead, mayChange: this.mayChange(node) });
  }

  reportUnknown(node: ts.Node): void {
    if (this.hasUnknownItem) this.doubt('unknown-value', node, { value: this.quoted(node) });
    else this.report('unknown-value', node, { value: this.quoted(node) });
  }

  /** Whether it is read from a variable whose narrowings the orchestrator ends somewhere. */
  private mayChange(node: ts.Node): boolean {
    if (ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node))
      return this.mayChange(node.expression);
    return (
      ts.isIdentifier(node) && (node.text === 'state' || node.getSourceFile().text.includes(`(() => ${node.text});`))
    );
  }
}
