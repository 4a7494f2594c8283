import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { memory } from 'wfc/testing';
import { diagramOf } from '../../compiler/graph/diagram.js';
import { tscErrors } from '../emit/tsc.js';
import { build, repository } from '../support/build.js';
import { release } from '../versions/support.js';
import { compileFiles } from './support.js';

vi.mock('../../compiler/steps/registry.js', async (original) => {
  const { consultStep } = await import('./example-step.js');
  return { stepDefinitions: [...(await original()).stepDefinitions, consultStep] };
});

const workflow = `
workflow: Quote
input: { item: string }
output: number
activities:
  price: { input: string, output: number }
steps:
  - consult: price
    about: \${ input.item }
    as: amount
    retry: { attempts: 2, delay: 0s }
  - return: \${ amount }
`;

async function codesOf(text, released = {}) {
  const { diagnostics } = await compileFiles({ 'quote.yaml': text, ...released });
  return diagnostics.map(({ code }) => code);
}

describe('a kind that is only added to the registry', () => {
  it('runs, with the modifiers that it takes', async () => {
    const { createClient, createWorker } = await build(workflow);
    const engine = memory();
    const price = vi.fn((item) => item.length).mockRejectedValueOnce(new Error('busy'));
    const logger = { debug() {}, info() {}, warn() {}, error() {} };
    const worker = createWorker(engine, { price }, { logger });
    await worker.start();
    onTestFinished(() => worker.stop());
    const run = await createClient(engine).Quote.start({ item: 'kettle' });
    expect(await run.result()).toBe(6);
    expect(price).toHaveBeenCalledTimes(2);
  });

  it.each([
    ['about:', 'abuot:', 'unknown-key'],
    ['consult: price', 'consult: prise', 'unknown-activity'],
    ['input.item', 'amount', 'name-out-of-scope'],
    ['about: ${ input.item }', '', 'missing-value'],
    ['as: amount', 'as: amount\n    detach: true', 'misplaced-key'],
  ])('is checked: %j as %j gives %s', async (right, wrong, code) => {
    expect(await codesOf(workflow.replace(right, wrong))).toEqual([code]);
  });

  it('is frozen with what it refers to, and compared', async () => {
    const released = release({ 'quote.yaml': workflow });
    expect(await codesOf(workflow, released)).toEqual([]);
    expect(await codesOf(workflow.replace('input.item', 'input.item.trim()'), released)).toEqual([
      'released-version-changed',
    ]);
    expect(
      await codesOf(workflow.replace('input: string, output: number', 'input: string, output: integer'), released),
    ).toEqual(['released-version-changed']);
  });

  it('is drawn', async () => {
    const { current } = (await compileFiles({ 'quote.yaml': workflow })).project;
    expect(diagramOf(current.workflows[0], current).nodes).toContainEqual(
      expect.objectContaining({ id: 'price', kind: 'consult', label: 'price', detail: 'input.item' }),
    );
  });
});

it('is a type error to leave any part out of a definition', () => {
  const text = readFileSync(new URL('example-step.ts', import.meta.url), 'utf8');
  const file = ts.createSourceFile('example-step.ts', text, ts.ScriptTarget.Latest, true);
  const partsOf = (object, path = '') =>
    object.properties.flatMap((part) => {
      const name = path + part.name.getText();
      const hasParts = part.initializer && ts.isObjectLiteralExpression(part.initializer);
      const without = text.slice(0, part.pos) + text.slice(part.end).replace(/^,/, '');
      return [{ name, without }, ...(hasParts ? partsOf(part.initializer, `${name}.`) : [])];
    });
  const parts = partsOf(file.statements.at(-1).declarationList.declarations[0].initializer);
  expect(parts.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['parse', 'parse.fields.about', 'scope', 'check', 'compare', 'emit', 'draw']),
  );

  // As deep as this folder, so that the imports hold.
  mkdirSync(join(repository, '.wfc'), { recursive: true });
  const folder = mkdtempSync(join(repository, '.wfc/step-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const variants = [{ name: 'nothing', without: text }, ...parts];
  for (const { name, without } of variants) writeFileSync(join(folder, `${name}.ts`), without);
  const errors = tscErrors(variants.map(({ name }) => join(folder, `${name}.ts`)));
  const compiles = ({ name }) => !errors.some((error) => error.includes(`/${name}.ts:`));
  expect(variants.filter(compiles).map(({ name }) => name)).toEqual(['nothing']);
});
