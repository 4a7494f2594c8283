import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { toPayload } from '../../runtime/data/data-type.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { serviceErrors } from '../emit/tsc.js';
import { build } from '../support/build.js';
import { schemas, values } from './random.js';

const seed = Number(process.env.SEED ?? 1);

describe(`random schemas of seed ${seed}`, () => {
  const drawn = fc.sample(schemas, { seed, numRuns: Number(process.env.RUNS ?? 60) });
  const candidates = [...new Set(fc.sample(values, { seed, numRuns: 400 }).map((value) => JSON.stringify(value)))];
  let directory: string;
  let cases: { schema: object; validator; taken: string[] }[];

  beforeAll(async () => {
    const types = drawn.map((schema, index) => `  T${index}: ${JSON.stringify({ $jsonSchema: schema })}\n`);
    const activities = drawn.map((_, index) => `  give${index}: { output: T${index} }\n`);
    const built = await build(`types:\n${types.join('')}activities:\n${activities.join('')}`);
    const declarations = await built.load('declarations');
    directory = built.directory;
    cases = drawn.map((schema, index) => {
      const validator = declarations[`give${index}`].output;
      return { schema, validator, taken: candidates.filter((text) => !validator.problem(JSON.parse(text))) };
    });
    expect(cases.filter(({ taken }) => taken.some((text) => text.includes(':'))).length).toBeGreaterThan(
      drawn.length / 5,
    );
  });

  it('have types that hold every value that their validators take', () => {
    const services = cases.map(({ taken }, index) => {
      const sample = taken.filter((_, at) => at % Math.ceil(taken.length / 40) === 0).join(',\n');
      const given = `Awaited<ReturnType<import('GENERATED/activities.js').Activities['give${index}']>>`;
      return `export const a: import('GENERATED/types.js').T${index}[] = [${sample}];\nexport const b: ${given}[] = [${sample}];`;
    });
    const errors = serviceErrors(directory, services);
    expect(errors.flatMap((found, index) => (found[0] ? [[found[0], JSON.stringify(drawn[index])]] : []))).toEqual([]);
  });

  it('drop no field that they allow', () => {
    for (const { schema, validator, taken } of cases) {
      for (const text of taken) {
        const kept = JSON.stringify(toPayload(validator, JSON.parse(text), 'It', defaultLimits));
        if (kept !== text) expect.fail(`${text} became ${kept} under ${JSON.stringify(schema)}`);
      }
    }
  });

  it('drop no such field along with one that they refuse', () => {
    for (const { schema, validator, taken } of cases) {
      for (const text of taken.filter((each) => each.startsWith('{'))) {
        const { other: _, ...kept } = validator.trim({ ...JSON.parse(text), other: 1 });
        if (JSON.stringify(kept) !== text && !validator.problem(kept))
          expect.fail(`${text} became ${JSON.stringify(kept)} under ${JSON.stringify(schema)}`);
      }
    }
  });
});
