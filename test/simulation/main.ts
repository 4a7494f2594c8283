/** `npm run simulate`: see docs/reliability.md. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { bugs } from './bugs.js';
import { compilePool, describeFailure, load, type Simulate } from './load.js';
import { seedsPerPool } from './pool.js';

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const { first, count, trace, plant } = new Command('npm run simulate --')
  .option('--first <seed>', 'the first seed', wholeNumber, 0)
  .option('--count <seeds>', 'how many seeds to run', wholeNumber, 100_000)
  .option('--trace', 'print the workflows of each seed, and all that happens')
  .addOption(new Option('--plant <bug>', 'plant a bug, which should then be found').choices(Object.keys(bugs)))
  .parse()
  .opts();

const mostFailures = 10;
const totals = new Map<string, number>();
let simulate: Simulate | undefined;
let [ran, failures] = [0, 0];

for (let seed = first; seed < first + count && failures < mostFailures; seed++, ran++) {
  if (!simulate || seed % seedsPerPool === 0) {
    console.log(`${ran} seeds run, ${failures} failed. Compiling the workflows for seed ${seed} on`);
    simulate = await load(await compilePool(Math.floor(seed / seedsPerPool)), bugs[plant]);
  }
  const { violation, counts } = await simulate(seed, trace && console.log);
  for (const [what, times] of counts) totals.set(what, (totals.get(what) ?? 0) + times);
  if (!violation) continue;
  failures++;
  console.error(describeFailure(seed, violation));
}

console.log(
  [...totals]
    .sort()
    .map(([what, times]) => `${String(times).padStart(10)}  ${what}`)
    .join('\n'),
);
console.log(`${ran} seeds run, ${failures} failed`);
process.exitCode = failures > 0 ? 1 : 0;
