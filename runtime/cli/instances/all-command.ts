/** A command with `--all`. */
import { createInterface } from 'node:readline/promises';
import { actOn, actOnAll, checkFilter, isTyped, select, type Work } from '../../client/bulk/all.js';
import { optionsOf } from '../../client/bulk/group.js';
import { checkRate } from '../../client/bulk/pace.js';
import { BulkStopped } from '../../client/bulk/stopped.js';
import type { BulkAction, BulkProgress, Match } from '../../client/bulk/types.js';
import type { Values } from '../../client/calls/call.js';
import { checkBy } from '../../client/options.js';
import { withEngine } from '../engine.js';
import { exitCodes, explain, Failure, WrongCall } from '../failure.js';
import { projectLimits, resolveSettings } from '../settings.js';
import { exitCodeOf, stopRequested } from '../signals.js';
import { counted, note, oneLine, print, printJson } from '../terminal.js';
import type { InstanceFlags } from './call-command.js';
import { withSearch } from './where.js';

export interface AllFlags extends InstanceFlags {
  readonly step?: string;
  readonly rate?: string;
  readonly yes?: true;
  readonly dryRun?: true;
}

const words: Readonly<Record<BulkAction, readonly [verb: string, past: string]>> = {
  retry: ['Retry', 'Retried'],
  giveUp: ['Give up the held step in', 'Gave up the held step in'],
  restart: ['Restart', 'Restarted'],
  cancel: ['Cancel', 'Cancelled'],
  terminate: ['Terminate', 'Terminated'],
  suspend: ['Suspend', 'Suspended'],
  resume: ['Resume', 'Resumed'],
  raise: ['Raise the event on', 'Raised the event on'],
  purge: ['Purge', 'Purged'],
};

const reasons = new Map([
  ['NoLongerMatches', 'changed since they were listed'],
  [
    'LeftToParent',
    'are children whose parent has gone on without them, has undone work, or would need them for a retry',
  ],
  ['InstanceNotFound', 'were purged meanwhile'],
  ['InstanceFinished', 'have already ended'],
  ['InvalidStatus', 'do not allow it as they stand; the command without --all says why for one of them'],
  ['InvalidData', 'cannot take what was given; the command without --all says why for one of them'],
]);

const mostIdsShown = 10;
/** Off a terminal, each report of progress is a line of a log. */
const millisPerLine = 5000;

/** `given` holds the call's parameters, and `flags` the filter. */
export async function runOnAll(action: BulkAction, given: Values, flags: AllFlags): Promise<void> {
  // The step of `give-up` may be the key of one iteration.
  const step = flags.step?.replace(/[[@].*/s, '');
  const filter = checkFilter({ ...flags, step }, { limits: projectLimits() });
  const options = Object.fromEntries(optionsOf[action].map((name) => [name, given[name]]));
  const rate = checkRate(flags.rate);
  const by = given.by === undefined ? undefined : checkBy(given.by);
  const [verb] = words[action];

  await withEngine(flags, { create: false }, async (engine) => {
    const contractOf = isTyped(action) && !flags.url ? await contractsOf(flags) : undefined;
    const work: Work = { engine, action, filter: await withSearch(engine, filter, flags), options, contractOf };
    const matches = await select(work);
    const subject = describeMatches(matches);
    if (flags.dryRun) return printDryRun(verb, subject, matches, flags);
    for (const workflow of workflowsOf(matches).keys()) await actOn(work, workflow, []);
    if (matches.length > 0 && !flags.yes) await confirm(`${verb} ${subject}?`, subject);
    else if (matches.length > 0) note(oneLine(`${verb} ${subject}`));
    await act(work, matches, { rate, by }, flags);
  });
}

async function contractsOf(flags: AllFlags): Promise<Work['contractOf']> {
  const { findContract, loadContracts } = await import('./contracts.js');
  const contracts = await loadContracts(resolveSettings(flags));
  return (workflow) => findContract(contracts, workflow);
}

function workflowsOf(matches: readonly Match[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { workflow } of matches) counts.set(workflow, (counts.get(workflow) ?? 0) + 1);
  return counts;
}

/** "200 instances of Order", or "3 instances (2 of Order, 1 of Refund)". */
function describeMatches(matches: readonly Match[]): string {
  const counts = [...workflowsOf(matches)];
  const total = counted(matches.length, 'instance');
  if (counts.length < 2) return counts[0] ? `${total} of ${counts[0][0]}` : total;
  return `${total} (${counts.map(([workflow, count]) => `${count} of ${workflow}`).join(', ')})`;
}

function printDryRun(verb: string, subject: string, matches: readonly Match[], { json }: AllFlags): void {
  if (json) printJson({ total: matches.length, ids: matches.map(({ id }) => id) });
  else {
    print(oneLine(`Would ${verb.toLowerCase()} ${subject}`));
    for (const { id } of matches.slice(0, mostIdsShown)) print(`  ${oneLine(id)}`);
    if (matches.length > mostIdsShown) print(`  and ${matches.length - mostIdsShown} more, which --json lists`);
  }
}

async function confirm(question: string, subject: string): Promise<void> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new WrongCall(`This is for ${subject}, and there is no terminal to ask on. Add --yes, or --dry-run to look.`);
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close it, and leave the question open.
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${oneLine(question)} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure('Nothing was done.');
}

async function act(
  work: Work,
  matches: readonly Match[],
  options: { rate: number; by: string | undefined },
  { json }: AllFlags,
): Promise<void> {
  const interruption = new AbortController();
  void stopRequested().then((signal) => interruption.abort(signal));
  const { signal } = interruption;
  let last: BulkProgress = { total: matches.length, done: 0, refused: {} };
  const meter = new Meter();
  const onProgress = (progress: BulkProgress): void => {
    last = progress;
    meter.show(progress);
  };
  const failure = await actOnAll(work, matches, { ...options, signal, onProgress }).then(
    () => undefined,
    (error: unknown) => error,
  );
  meter.clear();
  const isInterrupted = signal.aborted && failure === signal.reason;
  const stopped = failure instanceof BulkStopped ? failure : undefined;
  if (failure && !stopped && !isInterrupted) throw failure;

  if (json) printJson({ ...last, unknown: stopped?.unknown });
  else printOutcome(work.action, last);
  if (stopped) {
    const doubt = `It has stopped, and ${stopped.unknown} more may or may not have been done`;
    throw new Failure(`${doubt}: ${explain(stopped.cause)}`);
  }
  if (isInterrupted) note(`Interrupted: the other ${last.total - last.done - refusalsIn(last)} are as they were`);
  if (isInterrupted) process.exitCode = exitCodeOf(signal.reason);
  else if (refusalsIn(last) > 0) process.exitCode = exitCodes.failed;
}

function printOutcome(action: BulkAction, { total, done, refused }: BulkProgress): void {
  print(total === 0 ? 'No instances match' : `${words[action][1]} ${done} of ${counted(total, 'instance')}`);
  for (const [name, count] of Object.entries(refused)) {
    print(oneLine(`Refused ${count} with ${name}${reasons.has(name) ? `: they ${reasons.get(name)}` : ''}`));
  }
}

function refusalsIn({ refused }: BulkProgress): number {
  return Object.values(refused).reduce((sum, count) => sum + count, 0);
}

/** Progress, on stderr. */
class Meter {
  private shownAt = performance.now();

  show(progress: BulkProgress): void {
    const line = `${progress.done} done and ${refusalsIn(progress)} refused, of ${progress.total}`;
    if (process.stderr.isTTY) process.stderr.write(`\r${line}`);
    else if (performance.now() - this.shownAt >= millisPerLine) {
      this.shownAt = performance.now();
      note(line);
    }
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  }
}
