import { describe, expect, test } from 'vitest';
import { parseAllDocuments, visit } from 'yaml';
import { checkFiles, meaningOf, soundProjects } from './support.js';

function restyled(text, options, change = {}) {
  const documents = parseAllDocuments(text);
  for (const document of documents) visit(document, change);
  return documents.map((document) => document.toString({ ...options, directives: true })).join('');
}

const quoteWith = (type) => ({
  Scalar(_, node) {
    if (typeof node.value === 'string' && node.value !== '<<') node.type = type;
  },
});

const ways = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'a byte order mark': (text) => `\uFEFF${text}`,
  'document markers': (text) => `%YAML 1.2\n---\n${text}...\n---\n# The end.\n`,
  'no last line break': (text) => text.trimEnd(),
  'trailing spaces': (text) => text.replace(/:$/gm, ':  \t'),
  'four spaces': (text) => restyled(text, { indent: 4 }),
  'lists that are not indented': (text) => restyled(text, { indentSeq: false }),
  'folded lines': (text) => restyled(text, { lineWidth: 30, minContentWidth: 0 }),
  'flow style': (text) => restyled(text, { collectionStyle: 'flow' }),
  'double quotes': (text) => restyled(text, {}, quoteWith('QUOTE_DOUBLE')),
  'single quotes': (text) => restyled(text, {}, quoteWith('QUOTE_SINGLE')),
};

describe.each(Object.entries(ways))('with %s', (_, save) => {
  test('every project means the same', () => {
    for (const { name, text } of soundProjects()) {
      const { project, diagnostics } = checkFiles({ 'é t é/a.yml': save(text) });
      const clean = checkFiles({ 'a.yaml': text });
      expect([name, ...diagnostics.map(({ message }) => message)]).toEqual([
        name,
        ...clean.diagnostics.map(({ message }) => message),
      ]);
      expect(meaningOf(project)).toEqual(meaningOf(clean.project));
    }
  });

  test('a mistake is found at its token', () => {
    const text = 'workflow: W\nsteps:\n  - log: |\n      Dear 名前,\n      it is ${ 1 + nope }.\n';
    const [{ excerpt }] = checkFiles({ 'a.yaml': save(text) }).diagnostics;
    expect(excerpt.token).toBe('nope');
  });
});

test('a byte order mark takes no column, and CRLF is one line break', () => {
  const { diagnostics } = checkFiles({ 'a.yaml': '\uFEFFtypse: {}\r\n\r\nerors: {}\r\n' });
  expect(diagnostics.map(({ line, column }) => [line, column])).toEqual([
    [1, 1],
    [3, 1],
  ]);
});

test.each(['', '\n\n', '\uFEFF', '# Nothing yet.\n', '---\n---\n', 'types:\nactivities:\n'])(
  '%j declares nothing',
  (text) => {
    const { project, diagnostics } = checkFiles({ 'a.yaml': text });
    expect(diagnostics).toEqual([]);
    expect(project.current).toEqual({ types: [], errors: [], activities: [], workflows: [] });
  },
);

test.each([
  ['workflow: W\nsteps:\n\u00A0\u00A0- log: Hello\n', 'U+00A0'],
  ['workflow: W\nsteps:\n  - log: Hello\n\u3000\u3000- log: Again\n', 'U+3000'],
  ['workflow:\u00A0W\nsteps: [log: Hello]\n', 'U+00A0'],
  ['workflow: W\nsteps:\n\t- log: Hello\n\t- log: Again\n', 'tab'],
  ['```yaml\nworkflow: W\nsteps: [log: Hello]\n```\n', 'Markdown'],
  ['w\0o\0r\0k\0', 'UTF-8'],
])('%j is refused with its cause', (text, cause) => {
  const { diagnostics } = checkFiles({ 'a.yaml': text });
  expect(diagnostics.map(({ message, help }) => `${message} ${help}`)).toEqual([expect.stringContaining(cause)]);
});

test('a file that says it is YAML 1.1 is still read as 1.2', () => {
  const { project } = checkFiles({ 'a.yaml': '%YAML 1.1\n---\ntypes: { Answer: [yes, no] }\n' });
  expect(project.current.types[0].type.members.map(({ value }) => value)).toEqual(['yes', 'no']);
});
