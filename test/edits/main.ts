/** `npm run fuzz:edits`: see docs/reliability.md. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { faults } from './faults.js';
import { edits } from './kinds/index.js';
import { describeFailure, loadProperty } from './load.js';
import { Tally } from './tally.js';

function wholeNumber(text: string): number {
  if (!/^\d{1,12}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const { first, count, trace, plant, typecheck, edit } = new Command('npm run fuzz:edits --')
  .option('--first <seed>', 'the first seed', wholeNumber, 0)
  .option('--count <seeds>', 'how many seeds to run', wholeNumber, 1000)
  .option('--trace', 'print the program, the runs and the edits of each seed')
  .option('--typecheck', 'run the type checker in every build')
  .addOption(new Option('--edit <kind>', 'make only this kind of edit').choices([...Object.keys(edits), 'rewritten']))
  .addOption(new Option('--plant <fault>', 'plant a fault, and stop once it is found').choices(Object.keys(faults)))
  .parse()
  .opts();

const mostFailures = plant ? 1 : 25;
const runSeed = await loadProperty(faults[plant]);
const totals = new Tally();
let [ran, failures] = [0, 0];

function progress(): string {
  const { user, system } = process.cpuUsage();
  const time = `${Math.round(process.uptime())} s, with ${Math.round((user + system) / 1e6)} s of processor time`;
  return `${ran} seeds run and ${failures} failed in ${time}`;
}

for (let seed = first; seed < first + count && failures < mostFailures; seed++, ran++) {
  if (ran > 0 && ran % 100 === 0) console.log(progress());
  const { violation, tally } = await runSeed(seed, { typecheck, edit, trace: trace && console.log });
  totals.addAll(tally);
  if (!violation) continue;
  failures++;
  console.error(describeFailure(seed, violation, edit));
}

for (const what of [...totals.keys()].sort()) console.log(`${String(totals.get(what)).padStart(10)}  ${what}`);
console.log(progress());
process.exitCode = failures > 0 ? 1 : 0;
