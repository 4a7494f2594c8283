import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { finish } from '../durability/fixture.js';
import { build, repository } from '../support/build.js';
import { readTree } from '../support/cli.js';
import { sqliteDatabase } from './databases.js';
import { describeMarker } from './marker.js';
import { describeRotation } from './rotation.js';
import { newKey, sqliteWith } from './support.js';

const tables = 'backlog blobs history inbox inputs instances past_results records reports results states tasks';

describe('a marker', () => describeMarker(() => sqliteDatabase(), tables.split(' ')));
describe('a new key', () => describeRotation(() => sqliteDatabase()));

it('encrypts a database of release 1, which then finishes', async () => {
  const fixture = join(repository, 'test/fixtures/release-1');
  const database = sqliteDatabase();
  copyFileSync(join(fixture, 'wfc.db'), database.place);
  const said = ['raised with no worker', 'no longer wanted', 'Error: down'];
  for (const text of said) expect(await database.filesWith(text)).toEqual(['wfc.db']);
  expect((await database.rekey([newKey])).unreadable.count).toBe(0);
  for (const text of said) expect(await database.filesWith(text)).toEqual([]);
  const endings = await finish(
    sqliteWith([newKey], database.place),
    await build(readTree(join(fixture, 'definitions'))),
  );
  expect(endings).toEqual(JSON.parse(readFileSync(join(fixture, 'endings.json'), 'utf8')));
});
