import { spawnSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** What npm has installed in a project. `bytes` is the room that it takes on the disk, as `du` counts it. */
export function installedSize(project: string): { packages: number; bytes: number } {
  const folder = join(project, 'node_modules');
  const { packages } = JSON.parse(readFileSync(join(folder, '.package-lock.json'), 'utf8'));
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const bytes = paths.reduce((sum, path) => sum + lstatSync(join(folder, path)).blocks * 512, 0);
  return { packages: Object.keys(packages).length, bytes };
}

const listScripts = `data:text/javascript,
  import { writeSync } from 'node:fs';
  import { Session } from 'node:inspector';
  const session = new Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => writeSync(3, params.url + '\\n'));
  session.post('Debugger.enable');`;

/** Runs a script to its end, and gives the size of each file that V8 parsed: wfc's, the driver's and the project's. */
export function loadedFiles(project: string, script: string): Map<string, number> {
  const { status, output } = spawnSync(process.execPath, ['--import', listScripts, script], {
    cwd: project,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`${script} failed:\n${output[2]}`);
  const urls = String(output[3])
    .split('\n')
    .filter((url) => url.startsWith('file:'));
  return new Map(urls.map((url) => [fileURLToPath(url), statSync(fileURLToPath(url)).size]));
}

export function totalOf(files: Map<string, number>): number {
  return [...files.values()].reduce((sum, bytes) => sum + bytes, 0);
}
