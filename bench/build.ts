/**
 * What `wfc build` costs beside ts-morph alone, with nothing changed, and on ten times the workflows.
 *
 *   npm run bench:build -- [--workflows 100] [--rounds 3]
 */
import { strictEqual } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { figure, median, printTable } from './support/measure.js';

const { values } = parseArgs({
  options: { workflows: { type: 'string', default: '100' }, rounds: { type: 'string', default: '3' } },
});
const [count, rounds] = [Number(values.workflows), Number(values.rounds)];
const repository = fileURLToPath(new URL('..', import.meta.url));
const command = join(repository, 'dist/compiler/cli/main.js');

/** One workflow each, of the kinds that teams write. */
const models = ['onboarding', 'order-processor', 'quorum-approval', 'subscription', 'trip-saga'].map((name) =>
  readFileSync(join(repository, `test/cases/run/${name}/${name}.yaml`), 'utf8'),
);

const checkAlone = `
  import { Project } from 'ts-morph';
  const compilerOptions = { strict: true, noUncheckedIndexedAccess: true, skipLibCheck: true, noEmit: true, target: 10, module: 99, moduleResolution: 100, types: [] };
  const project = new Project({ compilerOptions });
  project.addSourceFilesAtPaths('generated/**/*.ts');
  const errors = project.getPreEmitDiagnostics();
  if (errors.length > 0) throw new Error(project.formatDiagnosticsWithColorAndContext(errors.slice(0, 3)));`;

const reportUsage = `data:text/javascript,
  import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

interface Cost {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly mebibytes: number;
}

/** A copy in which the workflow, its types, its errors and its activities have names of their own. */
function numbered(model: string, number: number): string {
  const sections = model.match(/^(types|errors|activities):\n( .*\n)+/gm) ?? [];
  const declared = sections.flatMap((section) => section.match(/(?<=^ {2})\w+(?=:)/gm) ?? []);
  const names = [...declared, ...(model.match(/(?<=^workflow: )\w+/m) ?? [])];
  return model.replace(new RegExp(`\\b(${names.join('|')})\\b`, 'g'), `$1${number}`);
}

function writeProject(folder: string, workflows: number): string {
  mkdirSync(join(folder, 'definitions'), { recursive: true });
  for (let number = 0; number < workflows; number++) {
    writeFileSync(join(folder, `definitions/${number}.yaml`), numbered(models[number % models.length] ?? '', number));
  }
  return folder;
}

function run(folder: string, ...args: string[]): Cost {
  const began = performance.now();
  const child = spawnSync(process.execPath, ['--import', reportUsage, ...args], {
    cwd: folder,
    stdio: ['ignore', 2, 2, 'pipe'],
  });
  const seconds = (performance.now() - began) / 1000;
  strictEqual(child.status, 0);
  const usage: NodeJS.ResourceUsage = JSON.parse(String(child.output[3]));
  return { seconds, cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6, mebibytes: usage.maxRSS / 1024 };
}

function fullBuild(folder: string, workflows: number): Cost {
  for (const made of ['generated', '.wfc']) rmSync(join(folder, made), { recursive: true, force: true });
  const cost = run(folder, command, 'build');
  strictEqual(readdirSync(join(folder, 'generated/workflows')).length, workflows);
  return cost;
}

function medianCost(measure: () => Cost): Cost {
  const costs = Array.from({ length: rounds }, measure);
  const of = (key: keyof Cost): number => median(costs.map((cost) => cost[key]));
  return { seconds: of('seconds'), cpuSeconds: of('cpuSeconds'), mebibytes: of('mebibytes') };
}

function row(title: string, cost: Cost, against?: Cost, goal = ''): string[] {
  const ratio = against ? `${figure(cost.seconds / against.seconds)}×` : '';
  return [
    title,
    `${figure(cost.seconds)} s`,
    `${figure(cost.cpuSeconds)} s`,
    `${figure(cost.mebibytes)} MiB`,
    ratio,
    goal,
  ];
}

// Inside the repository, where the generated code finds `wfc`.
mkdirSync(join(repository, '.wfc'), { recursive: true });
const scratch = mkdtempSync(join(repository, '.wfc/bench-'));
try {
  const small = writeProject(join(scratch, 'small'), count);
  const large = writeProject(join(scratch, 'large'), 10 * count);
  const full = medianCost(() => fullBuild(small, count));
  const unchanged = medianCost(() => run(small, command, 'build'));
  const alone = medianCost(() => run(small, '--input-type=module', '--eval', checkAlone));
  const tenfold = medianCost(() => fullBuild(large, 10 * count));
  printTable([
    ['Task', 'Time', 'CPU', 'Peak memory', 'Ratio', 'Goal'],
    row(`ts-morph alone checks the output of ${count} workflows`, alone),
    row(`Full build of ${count}`, full, alone, 'at most 2× ts-morph alone'),
    row(`Build of ${count}, nothing changed`, unchanged, full, 'at most 0.2× the full build'),
    row(`Full build of ${figure(10 * count)}`, tenfold, full, 'at most 10×, within 1 GiB'),
  ]);
} finally {
  rmSync(scratch, { recursive: true });
}
