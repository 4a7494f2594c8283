import { expect, test } from 'vitest';
import { renderDiagnostics } from '../../compiler/diagnostics/index.js';
import { checkFiles } from './support.js';

const render = (step, options = {}, path = 'a.yaml') =>
  renderDiagnostics(
    checkFiles({ [path]: `workflow: W\nactivities: { ping }\nsteps:\n  - ${step}\n` }).diagnostics,
    options,
  );

test('text shows the line, the token and the help', () => {
  expect(render('call: pnig')).toBe(`definitions/a.yaml:4:11 error[unknown-activity]: there is no activity "pnig"
4 |   - call: pnig
  |           ^^^^
  = help: did you mean "ping"?
`);
});

test('carets stand under the token after tabs, wide characters and combining marks', () => {
  const [, line, carets] = render('log: "名前\t🎉e\u0301 ${ 名 }"').split('\n');
  expect(line).toBe('4 |   - log: "名前    🎉e\u0301 ${ 名 }"');
  expect(carets).toBe(`  | ${' '.repeat('  - log: "'.length + 4 + 4 + 2 + 1 + ' ${ '.length)}^^`);
});

test('a long line is cut around the token', () => {
  const text = render(`log: ${'a'.repeat(5000)} \${ nope } ${'b'.repeat(5000)}`);
  expect(text).toContain('${ nope }');
  expect(text.length).toBeLessThan(1000);
});

test('colour is used only when it is asked for', () => {
  expect(render('call: pnig', { colour: true })).toContain('\u001B[31merror[unknown-activity]');
});

test.each(['text', 'github'])("in %s, the author's text cannot move the cursor or start a line", (format) => {
  const text = render('call: "a\\e[2J\\n::error::\\u202E"', { format });
  expect(text).toContain('"a\\u001b[2J\\n::error::\\u202e"');
});

test('json has the same fields for every diagnostic, and is a list even when there is none', () => {
  expect(JSON.parse(render('{ call: ping, retry: { attempts: 0 } }', { format: 'json' }))).toEqual([
    {
      file: 'definitions/a.yaml',
      line: 4,
      column: 38,
      severity: 'error',
      code: 'wrong-value',
      message: expect.stringContaining('attempts'),
      help: null,
    },
  ]);
  expect(render('call: ping', { format: 'json' })).toBe('[]\n');
});

test('github escapes what its commands give a meaning', () => {
  expect(render('call: p%ng', { format: 'github' }, 'a, b.yaml')).toBe(
    '::error file=definitions/a%2C b.yaml,line=4,col=11,endColumn=15,title=unknown-activity::' +
      'there is no activity "p%25ng"%0Ahelp: did you mean "ping"?\n',
  );
});
