import { ts } from 'ts-morph';
import { shorten } from '../../runtime/data/words.js';
import type { Mark, Origin, Role } from '../emit/origin.js';
import type { Span } from '../model/source.js';
import type { Value } from '../model/value.js';
import { spanIn } from '../parse/expression.js';

/** A value that has a role, with the generated expression that stands for it. */
export interface Use {
  readonly node: ts.Expression;
  readonly value: Value;
  readonly role: Role;
}

export type TextOf = (file: string) => string | undefined;

type MarkOf<Kind extends Origin['kind']> = Mark & { readonly origin: { readonly kind: Kind } };

/** From the nodes of one generated file back to what the author wrote. */
export class SourceMap {
  constructor(
    private readonly source: ts.SourceFile,
    private readonly marks: readonly Mark[],
    private readonly textOfFile: TextOf,
  ) {}

  /** In the order of the file, leaving out code that only repeats a value. */
  uses(): Use[] {
    const wanted = new Map<number, Mark[]>();
    let echoEnd = 0;
    for (const mark of this.marks) {
      if (mark.origin.kind === 'echo') echoEnd = Math.max(echoEnd, mark.end);
      if (mark.origin.kind !== 'value' || !mark.origin.role || mark.start < echoEnd) continue;
      wanted.set(mark.end, [...(wanted.get(mark.end) ?? []), mark]);
    }
    const uses: Use[] = [];
    const visit = (node: ts.Node): void => {
      const mark = wanted
        .get(node.end)
        ?.find(({ start }) => ts.isExpression(node) && start === node.getStart(this.source));
      if (mark?.origin.kind === 'value' && mark.origin.role && ts.isExpression(node)) {
        uses.push({ node, value: mark.origin.value, role: mark.origin.role });
      }
      ts.forEachChild(node, visit);
    };
    visit(this.source);
    return uses;
  }

  /** The numbers of plain YAML that are not spelt as JavaScript spells them. */
  numbers(): { node: ts.Node; value: number; yaml: string }[] {
    return this.marks.flatMap(({ start, end, origin }) => {
      const literal = origin.kind === 'value' && origin.value.kind === 'literal' ? origin.value : undefined;
      const { value, span } = (origin.kind === 'case' ? origin.token : literal) ?? {};
      if (typeof value !== 'number' || !span) return [];
      const yaml = this.textOfFile(span.file)?.slice(span.start, span.end) ?? '';
      return yaml === String(value) ? [] : [{ node: this.nodeAt(start, end), value, yaml }];
    });
  }

  /** The smallest node that holds the range. */
  nodeAt(start: number, end: number): ts.Node {
    const inside = (node: ts.Node): ts.Node =>
      ts.forEachChild(node, (child) => (child.end >= end && child.getStart() <= start ? inside(child) : undefined)) ??
      node;
    return inside(this.source);
  }

  /** The innermost mark of the kind that holds the node. */
  around<Kind extends Origin['kind']>(node: ts.Node, kind: Kind): MarkOf<Kind> | undefined {
    return this.at(node.getStart(), node.end, kind);
  }

  /** Whether the node lies within one expression of the author's. */
  isAuthors(node: ts.Node): boolean {
    return this.around(node, 'value')?.origin.value.kind === 'expression';
  }

  spanOf(node: ts.Node): Span {
    const excerpt = this.excerptOf(node);
    if (excerpt) return spanIn(excerpt.expression, excerpt);
    const token = (this.around(node, 'key') ?? this.around(node, 'case'))?.origin.token;
    const value = this.around(node, 'value')?.origin.value;
    return token?.span ?? value?.span ?? this.nearestSpan(node.getStart());
  }

  /** The node as the author wrote it, on one line; `undefined` unless it is code or a scalar. */
  textOf(node: ts.Node): string | undefined {
    const excerpt = this.excerptOf(node);
    const value = this.around(node, 'value')?.origin.value;
    const scalar = value?.kind === 'literal' ? String(value.value) : undefined;
    const text = excerpt ? excerpt.expression.code.slice(excerpt.start, excerpt.end) : scalar;
    return text === undefined ? undefined : shorten(text.replace(/\s+/g, ' '), 80);
  }

  /** The YAML that stands for the node, where `0123` is not yet 123. For an empty value, that is its key. */
  yamlOf(node: ts.Node): string {
    const { file, start, end } = this.spanOf(node);
    return shorten(this.textOfFile(file)?.slice(start, end) ?? '', 80);
  }

  private excerptOf(node: ts.Node): (Origin & { kind: 'code' }) | undefined {
    const start = node.getStart();
    const first = this.at(start, start + 1, 'code');
    const last = this.at(node.end - 1, node.end, 'code');
    if (!first || !last || first.origin.expression !== last.origin.expression) return undefined;
    const isCopied = ({ start, end, origin }: MarkOf<'code'>): boolean => end - start === origin.end - origin.start;
    return {
      ...first.origin,
      start: first.origin.start + (isCopied(first) ? start - first.start : 0),
      end: last.origin.end - (isCopied(last) ? last.end - node.end : 0),
    };
  }

  private at<Kind extends Origin['kind']>(start: number, end: number, kind: Kind): MarkOf<Kind> | undefined {
    return this.marks.findLast(
      (mark): mark is MarkOf<Kind> => mark.start <= start && end <= mark.end && mark.origin.kind === kind,
    );
  }

  private nearestSpan(position: number): Span {
    const values = this.marks.flatMap(({ start, origin }) => (origin.kind === 'value' ? [{ start, ...origin }] : []));
    const nearest = values.find(({ start }) => start >= position) ?? values.at(-1);
    if (!nearest) throw new Error(`TypeScript refuses ${this.source.fileName}, which holds no value of the author's`);
    return nearest.value.span;
  }
}
