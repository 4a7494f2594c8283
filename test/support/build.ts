import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compile, type Sources } from '../../compiler/compile.js';
import { renderDiagnostics } from '../../compiler/diagnostics/index.js';

/** The name of a folder in test/cases/run, the text of one definition file, or texts by their paths. */
export type Definitions = string | Record<string, string>;

export const repository = fileURLToPath(new URL('../..', import.meta.url));
const casesFolder = join(repository, 'test/cases/run');
// Inside the repository, so that `wfc` resolves there in a child process too.
const buildsFolder = join(repository, '.wfc/test-builds');

export const runCases = readdirSync(casesFolder).sort();

export function textsOf(definitions: Definitions): Record<string, string> {
  if (typeof definitions !== 'string') return definitions;
  if (!runCases.includes(definitions)) return { 'workflow.yaml': definitions };
  const folder = join(casesFolder, definitions);
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => /\.\w+$/.test(path));
  return Object.fromEntries(paths.map((path) => [path.replaceAll(sep, '/'), readFileSync(join(folder, path), 'utf8')]));
}

export function sourcesOf(definitions: Definitions): Sources {
  const texts = new Map(Object.entries(textsOf(definitions)));
  const files = new Map([...texts].filter(([path]) => /(?<!\.schema)\.ya?ml$/.test(path)));
  return { root: 'definitions', files, read: (path) => texts.get(path) };
}

/** Compiles the definitions and writes the generated folder, which is named for its content and so can be shared. */
export async function generate(definitions: Definitions) {
  const { diagnostics, project, files } = await compile(sourcesOf(definitions));
  if (!files || !project)
    throw new Error(
      renderDiagnostics(
        diagnostics.filter(({ severity }) => severity === 'error'),
        { format: 'text', colour: false },
      ),
    );
  const directory = join(
    buildsFolder,
    createHash('sha256')
      .update(JSON.stringify([...files]))
      .digest('hex')
      .slice(0, 16),
  );
  if (!existsSync(directory)) {
    mkdirSync(buildsFolder, { recursive: true });
    const draft = mkdtempSync(`${directory}-`);
    for (const [path, text] of files) {
      mkdirSync(dirname(join(draft, path)), { recursive: true });
      writeFileSync(join(draft, path), text);
    }
    try {
      renameSync(draft, directory);
    } catch (error) {
      // Another test has written the same folder meanwhile.
      if (!existsSync(directory)) throw error;
      rmSync(draft, { recursive: true });
    }
  }
  return { directory, project, files };
}

/** As `generate`, with the modules imported. `load('http')` and `load('activities')` give the others. */
export async function build(definitions: Definitions) {
  const generated = await generate(definitions);
  const loadFile = (path: string) => import(/* @vite-ignore */ join(generated.directory, path));
  const load = async (module: string) => {
    if (module !== 'declarations') return loadFile(`${module}.ts`);
    // With the constants of every source, for tests that try one activity or validator.
    const all = {};
    for (const path of [...generated.files.keys()].filter((path) => /^sources\/.*\.declarations\.ts$/.test(path)))
      Object.assign(all, await loadFile(path));
    return { ...all, ...(await loadFile('declarations.ts')) };
  };
  const { program } = await load('program');
  const { contracts } = await load('declarations');
  const { createClient } = await load('client');
  const { createWorker } = await load('worker');
  return { ...generated, load, program, contracts, createClient, createWorker };
}
