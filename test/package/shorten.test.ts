import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { withoutSpaces, withPlainExports } from '../../scripts/bundle/shorten.js';

test.each([
  ['if (a) {\n\treturn "é  😀" + b;\n}', 'if(a){\nreturn"é  😀"+b;\n}'],
  ['// a file\nlet a = `b ${c + 1} d`;', '// a file\nlet a=`b ${c+1} d`;'],
  ['a + +b - -c, a / / b/, / a/ instanceof b;', 'a+ +b- -c,a/ / b/,/ a/ instanceof b;'],
  ['1 .toFixed(), a < !--b, a-- > é in b;', '1 .toFixed(),a< !--b,a-- >é in b;'],
  ['#!/usr/bin/env node\na = 1;', '#!/usr/bin/env node\na=1;'],
])('%j keeps only the spaces that it needs', (code, shortened) => {
  expect(withoutSpaces(code)).toBe(shortened);
});

test.each(['count = 1', 'count++', '[count] = [1]', 'for (count of [1]);'])('an export stays live for %s', (change) => {
  const exported = ['count', 'change'].map(
    (name) =>
      `Object.defineProperty(exports, "${name}", {\n\tenumerable: !0,\n\tget: function() {\n\t\treturn ${name};\n\t}\n})`,
  );
  const code = withPlainExports(`var count = 0, step = () => { ${change} }, change = step;\n${exported.join(', ')};`);
  expect(code).toContain('exports.change = change');
  expect(runInNewContext(`${code} exports.change(); exports.count`, { exports: {} })).toBe(1);
});
