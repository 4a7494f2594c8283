import { stringify } from 'yaml';
import { Random } from './random.js';
import { type Outline, WorkflowWriter } from './workflow-writer.js';

/** Three workflows that run and signal each other. Each starts only those after it, so that all come to an end. */
export type Family = readonly Outline[];

/** Compiling is slow, so this many consecutive seeds draw from one project. */
export const seedsPerPool = 10_000;
const familiesPerPool = 12;
const stepsPerWorkflow = [14, 9, 5];

const declarations = {
  types: {
    Order: { token: 'string', n: 'integer', rounds: 'integer', 'extra?': 'unknown' },
    Letter: { id: 'string', n: 'integer', 'extra?': 'unknown' },
    Request: { n: 'number', 'at?': 'datetime', 'id?': 'uuid' },
    Reply: { call: 'integer', n: 'integer', 'extra?': 'unknown' },
  },
  errors: { Declined: { n: 'integer' } },
  activities: {
    work: { input: 'Request', output: 'Reply' },
    patient: { input: 'Request', output: 'Reply', retry: { attempts: 3, delay: '40ms' }, attemptTimeout: '400ms' },
  },
};

export function writePool(pool: number): { definitions: Record<string, string>; families: Family[] } {
  const random = new Random(`pool ${pool}`);
  const definitions = { 'declarations.yaml': stringify(declarations) };
  const families = Array.from({ length: familiesPerPool }, (_, family) => {
    const names = ['Top', 'Middle', 'Leaf'].map((rank) => `${rank}${family}`);
    return names.map((name, rank) => {
      const writer = new WorkflowWriter(random, names, rank, stepsPerWorkflow[rank]);
      definitions[`${name}.yaml`] = stringify(writer.write(), { lineWidth: 0, aliasDuplicateObjects: false });
      return writer.outline;
    });
  });
  return { definitions, families };
}
