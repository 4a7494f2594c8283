import { expect, test } from 'vitest';
import { checkProject } from '../../compiler/check/index.js';
import { parseProject } from '../../compiler/parse/index.js';
import { compare, edit, type Files, release, sourcesOf } from './support.js';

/** What the comparison says of the files, which must have no other mistake. */
export function judge(files: Files) {
  const { problems } = checkProject(parseProject(sourcesOf(files)));
  expect(problems.filter(({ severity }) => severity === 'error')).toEqual([]);
  return compare(files).diagnostics;
}

/** The errors when `before` is released and then edited. */
export function refusals(before: string, ...replacements: string[]) {
  const files = { ...release({ 'w.yaml': before }), 'w.yaml': edit(before, ...replacements) };
  return judge(files).filter(({ severity }) => severity === 'error');
}

/** Makes a test of each edit: its title, then its replacements. */
export function accepts(before: string, edits: [string, ...string[]][]): void {
  test.each(edits)('accepts %s', (_, ...replacements) => {
    expect(refusals(before, ...replacements)).toEqual([]);
  });
}

/** As `accepts`, where each title is a part of the message. */
export function refuses(before: string, edits: [string, ...string[]][]): void {
  test.each(edits)('refuses that %s', (change, ...replacements) => {
    expect(refusals(before, ...replacements)).toMatchObject([{ message: expect.stringContaining(change) }]);
  });
}

/** A workflow with these steps, one to a line, and these further keys. */
export function workflow(steps: string[], keys = ''): string {
  return `workflow: W
input: { n: number, seller: string, courier: string, list: 'string[]' }
activities: { ping: , get: { output: string }, pay: { input: unknown } }
${keys}
steps:
${steps.map((step) => `  - ${step}`).join('\n')}
`;
}
