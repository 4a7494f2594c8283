import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stepSchema } from '../../compiler/parse/step-schema.js';
import { fieldsOf, kindNames } from '../../compiler/steps/lookup.js';
import { stepDefinitions } from '../../compiler/steps/registry.js';
import { stepLooks } from '../../runtime/diagram/step-looks.js';
import schema from '../../schemas/workflow.schema.json' with { type: 'json' };

const root = new URL('../../', import.meta.url);
const read = (path) => readFileSync(new URL(path, root), 'utf8');

function filesIn(folder) {
  const names = readdirSync(new URL(folder, root), { recursive: true, encoding: 'utf8' });
  return names.filter((name) => name.endsWith('.ts')).map((name) => `${folder}/${name.replaceAll('\\', '/')}`);
}

describe('what "npm run generate" writes from the definitions is current', () => {
  it('the JSON Schema', () => {
    expect(JSON.stringify(schema.definitions.step, null, 1)).toBe(JSON.stringify(stepSchema, null, 1));
  });

  it('the looks', () => {
    expect(stepLooks).toEqual(Object.fromEntries(stepDefinitions.map(({ kind, draw }) => [kind, draw.look])));
  });
});

it('every module under kinds/ is in the registry, once', () => {
  const modules = kindNames.map((kind) => kind.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`));
  expect(
    filesIn('compiler/steps/kinds')
      .map((path) => posix.basename(path, '.ts'))
      .sort(),
  ).toEqual(modules.sort());
});

it('the kinds that share a key give it one schema', () => {
  for (const { key, schema: own } of kindNames.flatMap((kind) => fieldsOf({ kind }))) {
    expect({ key, ...own }).toEqual({ key, ...stepSchema.properties[key], description: undefined });
  }
});

it('no pass asks which kind a step is', () => {
  const kind = `'(${kindNames.join('|')})'`;
  const asking = new RegExp(
    [
      `(?<!role\\.)\\bkind [!=]== ${kind}`,
      `\\bcase ${kind}:`,
      `\\[${kind}, ${kind}(?:, ${kind})*\\]`,
      `switch \\((step)\\.kind\\)`,
    ].join('|'),
    'g',
  );
  const passes = [...filesIn('compiler'), ...filesIn('runtime/diagram')].filter(
    (path) => !path.startsWith('compiler/steps/'),
  );
  const asked = passes.flatMap((path) =>
    Array.from(read(path).matchAll(asking), (match) => match.slice(1).find(Boolean))
      // It is also the guard of any step, and patches stand on it.
      .filter((name) => name !== 'if')
      .map((name) => `${path}: ${name}`),
  );
  expect([...new Set(asked)].sort()).toEqual([
    // The wording of one message.
    'compiler/diagnostics/codes/check.ts: wait',
    // What stands in for a step that could not be read.
    'compiler/model/invalid.ts: do',
    // These keys also stand beside those of other kinds.
    'compiler/parse/step-keys.ts: do',
    'compiler/parse/step.ts: do',
    'compiler/parse/step.ts: stage',
    // A line of a script, and no step.
    'compiler/scenarios/index.ts: ask',
    // The role of a value, and not a step.
    'compiler/typecheck/roles.ts: switch',
  ]);
});

it('the definitions load neither TypeScript nor anything that loads them in turn', () => {
  const reached = new Set(['compiler/steps/registry.ts']);
  const imported = new Set();
  for (const path of reached) {
    for (const [, specifier] of read(path).matchAll(/^(?:import|export) (?!type )[^;]*?from '([^']+)'/gm)) {
      const isOwn = specifier.startsWith('.');
      const target = isOwn ? posix.join(posix.dirname(path), specifier).replace(/\.js$/, '.ts') : specifier;
      imported.add(target);
      if (isOwn) reached.add(target);
    }
  }
  expect(imported).toContain('compiler/steps/fields.ts');
  expect(imported).not.toContain('ts-morph');
  expect(imported).not.toContain('compiler/steps/registry.ts');
});
