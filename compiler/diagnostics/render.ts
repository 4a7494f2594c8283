import picocolors from 'picocolors';
import stringWidth from 'string-width';
import { oneLine } from '../../runtime/data/printable.js';
import type { Diagnostic } from './diagnostic.js';

export const formats = ['text', 'json', 'github'] as const;

export type Format = (typeof formats)[number];

export interface RenderOptions {
  readonly format?: Format;
  /** For `text`, on a terminal. */
  readonly colour?: boolean;
}

/** The whole output, with its last line break. With no diagnostics it is empty, but for JSON's `[]`. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[], options: RenderOptions = {}): string {
  switch (options.format ?? 'text') {
    case 'text':
      return diagnostics.map((diagnostic) => asText(diagnostic, options.colour ?? false)).join('\n');
    case 'json':
      return `${JSON.stringify(diagnostics.map(asJson), null, 2)}\n`;
    case 'github':
      return diagnostics.map(asAnnotation).join('');
  }
}

function asText({ file, line, column, severity, code, message, help, excerpt }: Diagnostic, colour: boolean): string {
  const { bold, cyan, dim, red, yellow } = picocolors.createColors(colour);
  const paint = severity === 'error' ? red : yellow;
  const show = (text: string): string => oneLine(text.replaceAll('\t', '    '));
  const [before, token] = [show(excerpt.before), show(excerpt.token)];
  const gutter = ' '.repeat(String(line).length);
  const lines = [
    `${bold(`${oneLine(file)}:${line}:${column}`)} ${paint(`${severity}[${code}]`)}: ${oneLine(message)}`,
    `${dim(`${line} |`)} ${before}${token}${show(excerpt.after)}`,
    `${dim(`${gutter} |`)} ${' '.repeat(stringWidth(before))}${paint('^'.repeat(Math.max(1, stringWidth(token))))}`,
  ];
  if (help !== undefined) lines.push(`${gutter} ${cyan('= help:')} ${oneLine(help)}`);
  return `${lines.join('\n')}\n`;
}

function asJson({ file, line, column, severity, code, message, help }: Diagnostic): object {
  return { file, line, column, severity, code, message, help: help ?? null };
}

function asAnnotation({ file, line, column, severity, code, message, help, excerpt }: Diagnostic): string {
  const data = (text: string): string => oneLine(text).replaceAll('%', '%25');
  const path = data(file).replace(/[:,]/g, encodeURIComponent);
  const place = `file=${path},line=${line},col=${column},endColumn=${column + [...excerpt.token].length}`;
  return `::${severity} ${place},title=${code}::${data(message)}${help === undefined ? '' : `%0Ahelp: ${data(help)}`}\n`;
}
