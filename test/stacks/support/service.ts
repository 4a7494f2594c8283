import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { readTree, repository, writeProjectFiles } from '../../support/cli.js';
import { httpStub, reply } from '../../support/http-stub.js';
import { type PostgresServer, startPostgres } from '../../support/postgres.js';
import { copyPackages, emptyFolder, run } from './install.js';

export const order = { item: 'tea', placedOn: '2030-01-31' };
export const orderResult = {
  receipt: 'paid: tea for Ada',
  dueOn: '2030-02-28T00:00:00.000Z',
  declined: 'the card has expired',
};

/** What `exercise` of ../service gives. */
export const outcome = {
  order: orderResult,
  quote: 42,
  statuses: [400, 204],
  isNotFound: true,
  script: 'text/javascript; charset=utf-8',
  hasMetrics: true,
};

export const main = `import { exercise } from './service.js';
exercise(String(process.env.DB)).then((outcome) => console.log(JSON.stringify(outcome)));
`;

/** The files of ../service. */
export const service = readTree(join(repository, 'test/stacks/service'));

/** A new project with the packages of `installed`, the service and these files. An object is written as JSON. */
export function projectWith(installed, files) {
  const project = emptyFolder();
  copyPackages(join(installed, 'node_modules'), join(project, 'node_modules'));
  const texts = Object.entries(files).map(([path, file]) => [
    path,
    typeof file === 'string' ? file : JSON.stringify(file),
  ]);
  writeProjectFiles(project, { ...service, ...Object.fromEntries(texts) });
  return project;
}

export async function pricesUrl() {
  return (await httpStub(reply(200, { cents: 21 }))).url;
}

/** Starts PostgreSQL for the enclosing tests. */
export function withDatabases() {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());

  /** A new one of each kind. */
  const databases = async () => [join(emptyFolder(), 'wfc.db'), await server.createDatabase()];

  /** The command prints the service's outcome and ends, on each kind. */
  async function expectOutcomes(project, command) {
    const PRICES_URL = await pricesUrl();
    for (const DB of await databases()) {
      expect(JSON.parse(await run(project, command, { DB, PRICES_URL })), DB).toEqual(outcome);
    }
  }
  return { databases, expectOutcomes };
}
