import { Node, type SourceFile, SyntaxKind } from 'ts-morph';
import type { Holder } from './holders.js';

/** Stubs are spliced into the text, since printing the tree again would change the author's layout. */
export interface Insertion {
  readonly at: number;
  readonly text: string;
}

/** How the file is written, so that what is added looks the same. */
export interface Style {
  readonly lineEnd: string;
  readonly indent: string;
  readonly quote: string;
  readonly semicolon: string;
}

export function styleOf(file: SourceFile): Style {
  const text = file.getFullText();
  const statement = file.getImportDeclarations()[0] ?? file.getExportAssignments()[0];
  return {
    lineEnd: text.includes('\r\n') ? '\r\n' : '\n',
    indent: /^(\t| +)(?=[^\s*])/m.exec(text)?.[1] ?? '  ',
    quote: file.getFirstDescendantByKind(SyntaxKind.StringLiteral)?.getText()[0] ?? "'",
    semicolon: !statement || statement.getText().endsWith(';') ? ';' : '',
  };
}

export function applyInsertions(text: string, insertions: readonly Insertion[]): string {
  return insertions
    .toSorted((a, b) => b.at - a.at)
    .reduce((result, { at, text: added }) => result.slice(0, at) + added + result.slice(at), text);
}

/** Adds members, each given as its lines, without changing a line that holds one already. */
export function insertMembers(holder: Holder, members: readonly (readonly string[])[], style: Style): Insertion {
  const text = holder.getSourceFile().getFullText();
  const isClass = Node.isClassDeclaration(holder);
  const existing: readonly Node[] = isClass ? holder.getMembers() : holder.getProperties();
  const open = holder.getFirstChildByKindOrThrow(SyntaxKind.OpenBraceToken).getEnd();
  const close = holder.getEnd() - 1;

  const outer = indentOfLine(text, open);
  const first = existing[0]?.getStart();
  const inner = first !== undefined && lineStart(text, first) > open ? indentOfLine(text, first) : outer + style.indent;
  const lines = members
    .flatMap((member) => member.with(-1, `${member.at(-1)}${isClass ? '' : ','}`))
    .map((line) => inner + line + style.lineEnd)
    .join('');

  // After a spread whose type says too little, a stub could hide a real function.
  const canAppend =
    isClass ||
    existing.length === 0 ||
    (holder.compilerNode.properties.hasTrailingComma && !existing.some(Node.isSpreadAssignment));
  if (canAppend && lineStart(text, close) + indentOfLine(text, close).length === close) {
    return { at: lineStart(text, close), text: lines };
  }
  const restOfLine = /^[ \t]*(\/\/.*)?\r?\n/.exec(text.slice(open))?.[0];
  if (restOfLine) return { at: open + restOfLine.length, text: lines };
  const indent = existing.length > 0 ? inner : outer;
  return { at: open, text: style.lineEnd + lines + (text[open] === ' ' ? indent.replace(/ $/, '') : indent) };
}

/** Adds a line before the first import, or else after a `#!` line. */
export function insertImport(file: SourceFile, line: string, style: Style): Insertion {
  const text = file.getFullText();
  const first = file.getImportDeclarations()[0];
  const at = first ? first.getStart() : (/^#!.*\r?\n/.exec(text)?.[0].length ?? 0);
  return { at, text: line + style.lineEnd };
}

function lineStart(text: string, at: number): number {
  return text.lastIndexOf('\n', at - 1) + 1;
}

function indentOfLine(text: string, at: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? '';
}
