import { stringify } from 'yaml';
import { Random } from './random.js';
import { type Outline, WorkflowWriter } from './workflow-writer.js';

/** Three workflows that run and signal each other. Each starts only those after it, so that all come to an end. */
export type Family = readonly Outline[];

/** Compiling is slow, so this many consecutive seeds draw from one project. */
export const seedsPerPool = 10_000;
const familiesPerPool = 12;
const stepsPerWorkflow = [14, 9, 5];

const place = { key: '${ String(input.key) }', priority: '${ input.n % 4 === 0 ? 1 : 0 }' };
const long = { input: 'Request', output: 'Reply', progress: 'Page', silenceTimeout: '300ms' };
const policies = [
  { only: ['TimeoutError'], attempts: 2, delay: '0s' },
  { attempts: 3, delay: '40ms' },
];

const declarations = {
  // Each seed puts its own settings in their place.
  queues: { calls: { concurrency: 1 }, runs: { concurrency: 1 } },
  types: {
    Order: { token: 'string', key: 'integer', n: 'integer', rounds: 'integer', 'extra?': 'unknown' },
    Letter: { id: 'string', n: 'integer', 'extra?': 'unknown' },
    Request: { key: 'integer', n: 'number', 'at?': 'datetime', 'id?': 'uuid' },
    Receipt: { id: 'string', n: 'integer' },
    Page: { call: 'integer', page: 'integer' },
    Reply: { call: 'integer', n: 'integer', 'extra?': 'unknown' },
  },
  errors: { Declined: { n: 'integer' }, Refused: { id: 'string' } },
  activities: {
    work: { input: 'Request', output: 'Reply' },
    patient: { input: 'Request', output: 'Reply', retry: { attempts: 3, delay: '40ms' }, attemptTimeout: '400ms' },
    paging: { ...long, retry: policies },
    metered: { input: 'Request', output: 'Reply', queue: { name: 'calls', ...place } },
    exporting: { ...long, retry: policies, queue: { name: 'calls', ...place } },
    inner: { input: 'Request', output: 'Reply', queue: { name: 'runs', ...place } },
  },
};

export function writePool(pool: number): { definitions: Record<string, string>; families: Family[] } {
  const random = new Random(`pool ${pool}`);
  const definitions = { 'declarations.yaml': stringify(declarations, { aliasDuplicateObjects: false }) };
  const families = Array.from({ length: familiesPerPool }, (_, family) => {
    const names = ['Top', 'Middle', 'Leaf'].map((rank) => `${rank}${family}`);
    return names.map((name, rank) => {
      const holds = family % 3 === 2 || pool % 2 === 1 ? new Random(`holds ${pool} ${name}`) : undefined;
      const writer = new WorkflowWriter(random, names, rank, stepsPerWorkflow[rank], family % 2 === 1, holds);
      definitions[`${name}.yaml`] = stringify(writer.write({ name: 'runs', ...place }), {
        lineWidth: 0,
        aliasDuplicateObjects: false,
      });
      return writer.outline;
    });
  });
  return { definitions, families };
}
