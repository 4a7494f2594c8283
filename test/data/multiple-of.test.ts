import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { schemaMisfit } from '../../compiler/compat/compare-schemas.js';
import { validatorFor } from '../../compiler/emit/types/build-time-validator.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { build, generate } from '../support/build.js';
import { validatorsOf } from './support.js';

const fits = (value: number, multipleOf: number) => validatorFor({ multipleOf }).problem(value) === undefined;

it.each([
  [0.01, [4.35, 0.07, 1234.56, -19.99, 0, 1e21, 1e308, 9999999999999.99], [4.355, 1e-7, 0.1 + 0.2, 35 * 0.01, 5e-324]],
  [1e-8, [1e-7, 0.00000123, 21e6], [1e-9, 1.5e-8]],
  [0.05, [4.35, 1.15], [4.36, 9999999999999.99]],
  [3, [9, 3e21], [1e17, 1e21, 4.5]],
  [1e21, [0, 2e21], [1, 1.5e21]],
])('knows the multiples of %d', (unit, multiples, others) => {
  expect([...multiples, ...others].filter((value) => fits(value, unit))).toEqual(multiples);
});

it('takes every amount in cents, and none with a further digit', async () => {
  const { Price } = await validatorsOf({ Price: { type: 'number', multipleOf: 0.01 } });
  const exact = fc.property(fc.integer({ min: -1e13, max: 1e13 }), fc.integer({ min: 1, max: 9 }), (cents, digit) => {
    expect(Price.problem(Number(`${cents}e-2`))).toBeUndefined();
    expect(Price.problem(Number(`${cents}${digit}e-3`))).toBe('it must be multiple of 0.01');
  });
  fc.assert(exact, { seed: 1, numRuns: 2000 });
});

it('judges a literal in the build', async () => {
  const returning = (price: number) =>
    generate(`workflow: Bill\noutput: { $jsonSchema: { type: number, multipleOf: 0.01 } }\nsteps: [return: ${price}]`);
  await returning(4.35);
  await expect(returning(4.355)).rejects.toThrow('must be multiple of 0.01');
});

it('lets a new version take a finer unit, and no coarser one', () => {
  expect(schemaMisfit({ multipleOf: 0.07 }, { multipleOf: 0.01 }, 'nowhere')).toBeUndefined();
  expect(schemaMisfit({ multipleOf: 0.01 }, { multipleOf: 0.05 }, 'nowhere')).toEqual(['multipleOf']);
});

describe('a run that began in format 1, which divided in binary', async () => {
  const { program } = await build(`
workflow: Bill
input: { price: number, paid: Price }
types: { Price: { $jsonSchema: { type: number, multipleOf: 0.01 } } }
activities: { charge: { input: Price }, apologise: }
steps:
  - { call: charge, with: '\${ input.price }', catch: [call: apologise] }
`);
  const [workflow] = program.workflows;
  const start = (input: object, isFormat1: boolean) =>
    new Execution(workflow, defaultLimits, { isFormat1 }).apply(
      { type: 'WorkflowStarted', workflow: 'Bill', version: 1, id: 'a', runId: 'r', input },
      { seq: 1, at: 0 },
    ).events;
  const called = (events) => events.flatMap((event) => event.activity ?? []);

  it('keeps what it decided, and leaves new runs to the exact rule', () => {
    const history = start({ price: 4.35, paid: 1 }, true).filter(({ type }) => type !== 'ErrorRaised');
    expect(called(Execution.replay(workflow, history, defaultLimits).runningActivities())).toEqual(['apologise']);
    expect(called(start({ price: 4.35, paid: 1 }, false))).toEqual(['charge']);
  });

  it('reads a stored value that only the other rule accepts', () => {
    expect(called(start({ price: 1, paid: 35 * 0.01 }, false))).toEqual(['charge']);
    expect(called(start({ price: 1, paid: 4.35 }, true))).toEqual(['charge']);
  });
});
