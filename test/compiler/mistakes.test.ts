import { describe, expect, test } from 'vitest';
import { compileFiles, filesIn } from './support.js';

// A file under mistakes/ starts with declarations that its cases share. Each case starts with "=== title". In its YAML,
// "→" stands where a diagnostic must point, and for each there is a line "> code: words", where "*" is any code.

function readCase(text) {
  const [title, ...lines] = text.split('\n');
  const yaml = lines.filter((line) => !line.startsWith('> '));
  const places = yaml.flatMap((line, index) =>
    [...line.matchAll(/→/g)].map(
      (mark, before) => `${index + 1}:${[...line.slice(0, mark.index)].length - before + 1}`,
    ),
  );
  const expected = lines
    .filter((line) => line.startsWith('> '))
    .map((line, index) => {
      const [, code, words] = /^> (\S+): (.*)/.exec(line);
      return {
        place: places[index],
        code: code === '*' ? expect.any(String) : code,
        text: expect.stringContaining(words),
      };
    });
  return { title, yaml: yaml.join('\n').replaceAll('→', ''), expected };
}

for (const [file, text] of Object.entries(filesIn(new URL('mistakes/', import.meta.url)))) {
  const [declarations, ...cases] = text.split(/^=== /m);
  describe(file, () => {
    test.each(cases.map(readCase))('$title', async ({ yaml, expected }) => {
      const { diagnostics, files } = await compileFiles({ 'declarations.yaml': declarations, 'example.yaml': yaml });
      const found = diagnostics.map(({ line, column, code, message, help }) => ({
        place: `${line}:${column}`,
        code,
        text: `${message} ${help ?? ''}`,
      }));
      expect(found).toEqual(expected);
      expect(files === undefined).toBe(diagnostics.some(({ severity }) => severity === 'error'));
    });
  });
}
