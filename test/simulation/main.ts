/** `npm run simulate`: see docs/reliability.md. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { bugs } from './bugs.js';
import { compilePool, describeFailure, loadRuntime, type Simulate } from './load.js';
import { seedsPerPool } from './pool.js';

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const { first, count, sqlite, trace, plant } = new Command('npm run simulate --')
  .option('--first <seed>', 'the first seed', wholeNumber, 0)
  .option('--count <seeds>', 'how many seeds to run', wholeNumber, 100_000)
  .option('--sqlite', 'run each seed on a SQLite file, in place of the store in memory')
  .option('--trace', 'print the workflows of each seed, and all that happens')
  .addOption(new Option('--plant <bug>', 'plant a bug, which should then be found').choices(Object.keys(bugs)))
  .parse()
  .opts();

const mostFailures = 25;
const totals = new Map<string, number>();
const runOn = await loadRuntime(bugs[plant]);
let simulate: Simulate | undefined;
let [ran, failures] = [0, 0];

function progress(): string {
  const { user, system } = process.cpuUsage();
  const time = `${Math.round(process.uptime())} s, with ${Math.round((user + system) / 1e6)} s of processor time`;
  return `${ran} seeds run and ${failures} failed in ${time}`;
}

// Most errors are injected or expected, and their stacks would cost a twentieth of the time.
if (!trace) Error.stackTraceLimit = 0;

for (let seed = first; seed < first + count && failures < mostFailures; seed++, ran++) {
  if (!simulate || seed % seedsPerPool === 0) {
    if (ran > 0) console.log(progress());
    simulate = runOn(await compilePool(Math.floor(seed / seedsPerPool)));
  }
  const { violation, counts } = await simulate(seed, { sqlite, trace: trace && console.log });
  for (const [what, times] of counts) totals.set(what, (totals.get(what) ?? 0) + times);
  if (!violation) continue;
  failures++;
  console.error(describeFailure(seed, violation, { sqlite }));
}

for (const what of [...totals.keys()].sort()) console.log(`${String(totals.get(what)).padStart(10)}  ${what}`);
console.log(progress());
process.exitCode = failures > 0 ? 1 : 0;
