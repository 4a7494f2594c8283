import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkCodes } from '../../compiler/diagnostics/codes/check.js';
import { compatCodes } from '../../compiler/diagnostics/codes/compat.js';
import { httpCodes } from '../../compiler/diagnostics/codes/http.js';
import { parseCodes } from '../../compiler/diagnostics/codes/parse.js';
import { scenarioCodes } from '../../compiler/diagnostics/codes/scenario.js';
import { typecheckCodes } from '../../compiler/diagnostics/codes/typecheck.js';
import { typescriptCodes } from '../../compiler/diagnostics/codes/typescript.js';
import { renderDiagnostics } from '../../compiler/diagnostics/index.js';
import { parseScenarios } from '../../compiler/scenarios/index.js';
import { sourcesOf } from '../support/build.js';
import { checkFiles, compileFiles } from './support.js';

const page = readFileSync(new URL('../../docs/diagnostics.md', import.meta.url), 'utf8');
const [, base] = /```yaml\n(.*?)```/s.exec(page);

const rows = [
  ...page.slice(page.indexOf('## Codes')).matchAll(/^\| `([a-z-]+)`( \(warning\))? \| .* \| (.*) \|$/gm),
].map(([, code, warning, example]) => ({
  code,
  severity: warning ? 'warning' : 'error',
  lines: example
    .replace('[[[…]]]', '['.repeat(101) + ']'.repeat(101))
    .replaceAll('\\|', '|')
    .split('<br>')
    .map((line) => line.slice(1, -1)),
}));

function changed(text, lines) {
  const changes = lines[0].startsWith('-') ? [`steps:\n${lines.map((line) => `  ${line}`).join('\n')}`] : lines;
  const without = (rest, change) => rest.replace(new RegExp(`^${change.split(':')[0]}:.*\n(?: .*\n)*`, 'm'), '');
  return `${changes.reduce(without, text)}${changes.join('\n')}\n`;
}

async function problemsOf({ code, lines }) {
  if (code in scenarioCodes) {
    const input = 'input: { count: 1, tier: gold, raw: 1 }';
    const files = {
      'example.yaml': changed(base, ['requests: { Total: { output: integer } }']),
      'example.test.yaml': ['test: Example', input, 'cases:', ...lines].join('\n'),
    };
    return parseScenarios(sourcesOf(files), checkFiles(files).project).problems;
  }
  if (code in typescriptCodes) {
    const [change, module = ''] = lines;
    return checkFiles({ 'example.yaml': changed(base, [change]), 'a.ts': module }).diagnostics;
  }
  if (!(code in compatCodes)) return (await compileFiles({ 'example.yaml': changed(base, lines) })).diagnostics;
  const also = {
    'breaks-frozen-version': ['events: { Paid }', 'steps: [{ send: Paid, workflow: Example, to: a }, wait: Paid]'],
    'reply-not-read': ['requests: { Quote }', 'handlers: { Quote: [reply: Quote] }'],
  };
  const released = changed(base, ['version: 2', ...(also[code] ?? [])]);
  const edit =
    code === 'duplicate-release'
      ? { 'example.yaml': released, 'released/copy.yaml': released }
      : { 'example.yaml': changed(released, lines) };
  return (await compileFiles({ 'released/Example.v2.yaml': released, ...edit })).diagnostics;
}

test('the page lists every code, and no two passes define the same one', () => {
  const passes = [parseCodes, typescriptCodes, checkCodes, httpCodes, typecheckCodes, compatCodes, scenarioCodes];
  const codes = passes.flatMap(Object.keys);
  expect(rows.map(({ code }) => code).sort()).toEqual(codes.sort());
});

test.each(rows)('the example of $code gives it', async (row) => {
  const found = await problemsOf(row);
  const relevant = found.filter(({ severity }) => severity === 'error' || row.severity === 'warning');
  expect(relevant.map(({ code, severity }) => ({ code, severity }))).toEqual([
    { code: row.code, severity: row.severity },
  ]);
});

test('the output at the top of the page is real', () => {
  const { diagnostics } = checkFiles({ 'example.yaml': changed(base, ['- call: pnig']) });
  expect(page).toContain(renderDiagnostics(diagnostics));
});
