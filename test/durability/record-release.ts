/**
 * Records the fixtures of a new release from its definitions/, and never overwrites those of an earlier one:
 *
 *   npm run build && npx tsx test/durability/record-release.ts test/fixtures/release-2
 */
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { finish, record } from './fixture.js';

const inFolder = (name: string): string => resolve(process.argv[2], name);
const save = (name: string, value: unknown): void =>
  writeFileSync(inFolder(name), `${JSON.stringify(value, null, 1)}\n`);
if (existsSync(inFolder('wfc.db'))) throw new Error('This release has been recorded already');

// Inside the repository, so that `wfc` resolves. Later releases build the definitions again, so it is not kept.
const out = resolve('.wfc/recorded-release');
const settings = ['--definitions', inFolder('definitions'), '--out', out];
execFileSync(process.execPath, ['dist/compiler/cli/main.js', 'build', ...settings], { stdio: 'inherit' });
const generated = {
  ...(await import(join(out, 'client.ts'))),
  ...(await import(join(out, 'worker.ts'))),
};
save('histories.json', await record(new SqliteStore(inFolder('wfc.db')), generated));
rmSync(inFolder('wfc.db-reserve'));
rmSync(inFolder('wfc.db-workers'), { recursive: true });

const scratch = mkdtempSync(join(tmpdir(), 'wfc-release-'));
copyFileSync(inFolder('wfc.db'), join(scratch, 'wfc.db'));
save('endings.json', await finish(new SqliteStore(join(scratch, 'wfc.db')), generated));
rmSync(scratch, { recursive: true });
