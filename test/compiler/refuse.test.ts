import { expect, test } from 'vitest';
import { checkFiles, compileFiles, filesIn, soundProjects } from './support.js';

test.each(Object.entries(filesIn(new URL('../cases/refuse/', import.meta.url))))('%s', async (name, text) => {
  const [, lines, word] = /^# error: line ([\d|]+), mentions: (.*)/.exec(text);
  const { diagnostics } = await compileFiles({ [name]: text });

  expect(diagnostics).toMatchObject([{ file: `definitions/${name}`, severity: 'error' }]);
  const [{ line, message, help }] = diagnostics;
  expect(lines.split('|').map(Number)).toContain(line);
  expect(`${message} ${help}`).toContain(word);
});

test.each(soundProjects())('$name has no false alarm', ({ text }) => {
  const { diagnostics } = checkFiles({ 'a.yaml': text });
  // Some cases hold a step that must never run.
  expect(diagnostics.filter(({ code }) => code !== 'unreachable-step')).toEqual([]);
});
