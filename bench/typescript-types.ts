/**
 * What `$typescript` adds to a build: the same workflows with their types in YAML, as interfaces and as zod schemas.
 *
 *   npm run build && npx tsx bench/typescript-types.ts [--workflows 20] [--rounds 3]
 */
import { strictEqual } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { figure, median, printTable } from './support/measure.js';

const { values } = parseArgs({
  options: { workflows: { type: 'string', default: '20' }, rounds: { type: 'string', default: '3' } },
});
const repository = fileURLToPath(new URL('..', import.meta.url));
const command = join(repository, 'dist/compiler/cli/main.js');
const reportUsage = `data:text/javascript,
  import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

const fields = (n: number): string => `{ id${n}: string, lines: { sku: string, count: number }[], tier: 'a' | 'b' }`;
const schema = (n: number): string =>
  `z.object({ id${n}: z.string(), lines: z.array(z.object({ sku: z.string(), count: z.number() })), tier: z.enum(['a', 'b']) })`;

/** The TypeScript file of each workflow. */
const forms: Record<string, ((n: number) => string) | undefined> = {
  YAML: undefined,
  interfaces: (n) => `export interface Order ${fields(n)}`,
  'zod 4': (n) => `import { z } from 'zod';\nconst order = ${schema(n)};\nexport type Order = z.infer<typeof order>;`,
};

function writeProject(folder: string, module: ((n: number) => string) | undefined): void {
  for (const part of ['definitions', 'src']) mkdirSync(join(folder, part), { recursive: true });
  for (let n = 0; n < Number(values.workflows); n++) {
    const input = module ? `{ $typescript: ../src/${n}.ts#Order }` : `"${fields(n)}"`;
    const steps = `steps:\n  - log: \${ input.id${n} }\n`;
    writeFileSync(join(folder, `definitions/${n}.yaml`), `workflow: W${n}\ninput: ${input}\n${steps}`);
    if (module) writeFileSync(join(folder, `src/${n}.ts`), module(n));
  }
}

function cpuSecondsOfBuild(folder: string): number {
  const child = spawnSync(process.execPath, ['--import', reportUsage, command, 'build'], {
    cwd: folder,
    stdio: ['ignore', 'ignore', 2, 'pipe'],
  });
  strictEqual(child.status, 0);
  const usage: NodeJS.ResourceUsage = JSON.parse(String(child.output[3]));
  return (usage.userCPUTime + usage.systemCPUTime) / 1e6;
}

// Inside the repository, where the files find zod.
mkdirSync(join(repository, '.wfc'), { recursive: true });
const scratch = mkdtempSync(join(repository, '.wfc/bench-'));
try {
  const rows = Object.entries(forms).map(([title, module]) => {
    const folder = join(scratch, title);
    writeProject(folder, module);
    const measure = (before: () => void): string => {
      const times = Array.from({ length: Number(values.rounds) }, () => {
        before();
        return cpuSecondsOfBuild(folder);
      });
      return `${figure(median(times))} s`;
    };
    const clean = (): void => {
      for (const made of ['generated', '.wfc']) rmSync(join(folder, made), { recursive: true, force: true });
    };
    return [title, measure(clean), measure(() => {})];
  });
  printTable([[`Types of ${values.workflows} workflows`, 'Full build, CPU', 'Nothing changed, CPU'], ...rows]);
} finally {
  rmSync(scratch, { recursive: true });
}
