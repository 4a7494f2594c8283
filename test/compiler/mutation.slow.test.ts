import { expect, test } from 'vitest';
import { filesIn, tscErrors } from '../emit/tsc.js';
import { generate } from '../support/build.js';
import { mutants } from './mutate.js';
import { compileFiles } from './support.js';

// For a longer search: WFC_MUTANTS=5000 WFC_SEED=7 npx vitest run test/compiler/mutation
const count = Number(process.env.WFC_MUTANTS ?? 120);
const seed = Number(process.env.WFC_SEED ?? 1);

const generatedNames =
  /\$\.\w|_unused|''\.length|\byield\b|\b(?:Generator|Steps|Context|DataType|\w+Declaration)\b|import\(|wfc-generated|\.ts\b|\[object /;

test(
  'a mutated definition is refused in the words of its author, or compiles under tsc',
  async () => {
    const faults = [];
    const accepted = new Map();
    for (const { label, text } of mutants(count, seed)) {
      try {
        const { diagnostics, files } = await compileFiles({ 'a.yaml': text });
        for (const { message, help, line } of diagnostics) {
          if (generatedNames.test(`${message} ${help}`)) faults.push(`${label}: ${message} (${help})`);
          if (line > text.split('\n').length) faults.push(`${label}: there is no line ${line}`);
        }
        if (files) accepted.set((await generate({ 'a.yaml': text })).directory, label);
        else if (!diagnostics.some(({ severity }) => severity === 'error'))
          faults.push(`${label}: refused with no error`);
      } catch (error) {
        faults.push(`${label}: ${error.stack}`);
      }
    }

    expect([...faults, ...tscErrors([...accepted.keys()].flatMap(filesIn))]).toEqual([]);
    expect(accepted.size).toBeGreaterThan(count / 20);
    expect(accepted.size).toBeLessThan(count / 2);
  },
  2000 * count,
);
