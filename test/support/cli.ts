import { type ChildProcess, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';

export const repository = fileURLToPath(new URL('../..', import.meta.url));
export const bin = join(repository, 'dist/compiler/cli/main.js');

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface SpawnOptions {
  cwd: string;
  env?: Record<string, string>;
  stdin?: string | Uint8Array;
}

export interface Running {
  process: ChildProcess;
  finished: Promise<Finished>;
  /** Resolves with the first match in what it has printed, on either stream, since the last match. */
  printed(pattern: RegExp): Promise<RegExpExecArray>;
}

const folders: string[] = [];
const children = new Set<ChildProcess>();

afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

export function launch(program: string, args: string[], { cwd, env, stdin }: SpawnOptions): Running {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(WFC_|npm_)/.test(name));
  const child = spawn(program, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  children.add(child);
  child.stdin.on('error', () => {}).end(stdin);

  const output = { stdout: '', stderr: '' };
  let unread = '';
  let onOutput = () => {};
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
      unread += text;
      onOutput();
    });
  }
  const finished = new Promise<Finished>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => {
      children.delete(child);
      resolve({ code, ...output });
    });
  });
  const printed = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      onOutput = () => {
        const match = pattern.exec(unread);
        if (!match) return;
        unread = unread.slice(match.index + match[0].length);
        onOutput = () => {};
        resolve(match);
      };
      onOutput();
      finished.then(
        () => reject(new Error(`It ended without printing ${pattern}:\n${output.stdout}${output.stderr}`)),
        reject,
      );
    });
  return { process: child, finished, printed };
}

/** Starts the built `wfc` command. */
export function launchWfc(args: string[], options: SpawnOptions): Running {
  return launch(process.execPath, [bin, ...args], options);
}

/** Runs the built `wfc` command to its end. */
export function wfc(args: string[], options: SpawnOptions): Promise<Finished> {
  return launchWfc(args, options).finished;
}

/** A folder with these files, far from any node_modules and with an awkward name. It is removed after the test file. */
export function temporaryProject(files: Record<string, string | Uint8Array> = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'wfc é #%-')));
  folders.push(folder);
  writeProjectFiles(folder, files);
  return folder;
}

export function writeProjectFiles(folder: string, files: Record<string, string | Uint8Array>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** The text of every file under a folder, by its path there. */
export function readTree(folder: string): Record<string, string> {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}
