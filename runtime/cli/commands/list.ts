import { type Command, InvalidArgumentError } from 'commander';
import type { InstanceSummary } from '../../client/engine.js';
import { listInstances } from '../../client/paging.js';
import { toListFilter } from '../../client/requests.js';
import { type Status, statuses } from '../../data/status.js';
import { listOf, shorten } from '../../data/words.js';
import { withEngine } from '../engine.js';
import { addInstanceOptions, type InstanceFlags } from '../instances/command.js';
import { printJsonItems, printRows } from '../instances/listing.js';
import { describeError, describeWaiting } from '../instances/wording.js';
import { isoTime, notEmpty, wholeNumber } from '../settings.js';
import { note } from '../terminal.js';

interface Flags extends InstanceFlags {
  readonly status?: Status[];
  readonly idPrefix?: string;
  readonly createdAfter?: string;
  readonly createdBefore?: string;
  readonly limit?: number;
  readonly workflow?: string;
}

/** A script gets every instance, but a terminal would be flooded. */
const limitOnTerminal = 100;

export function define(command: Command): void {
  command
    .option('--workflow <name>', 'only those of this workflow', notEmpty)
    .option('--status <statuses>', 'only those with one of these, such as Failed,Stalled', addStatuses)
    .option('--id-prefix <text>', 'only those whose id starts so')
    .option('--created-after <time>', 'only those created after an ISO date or time', isoTime)
    .option('--created-before <time>', 'only those created before one', isoTime)
    .option('--limit <count>', `at most this many (default: ${limitOnTerminal} on a terminal, else all)`, wholeNumber);
  addInstanceOptions(command).action(list);
}

function addStatuses(text: string, earlier: Status[] = []): Status[] {
  const given = text.split(',').map((word) => {
    const status = statuses.find((known) => known.toLowerCase() === word.trim().toLowerCase());
    if (!status) throw new InvalidArgumentError(`A status is ${listOf(statuses)}.`);
    return status;
  });
  return [...earlier, ...given];
}

async function list(flags: Flags): Promise<void> {
  const { workflow, status, idPrefix, createdAfter, createdBefore, json } = flags;
  const filter = toListFilter(workflow, { status, idPrefix, createdAfter, createdBefore });
  const limit = flags.limit ?? (process.stdout.isTTY && !json ? limitOnTerminal : Number.POSITIVE_INFINITY);

  await withEngine(flags, { create: false }, async (engine) => {
    let more = false;
    async function* newest(): AsyncGenerator<InstanceSummary> {
      let count = 0;
      for await (const instance of listInstances(engine, filter)) {
        more = ++count > limit;
        if (more) return;
        yield instance;
      }
    }
    if (json) return printJsonItems(newest());
    const count = await printRows(newest(), ['ID', 'WORKFLOW', 'STATUS', 'CREATED', 'STAGE', 'WHY'], toRow);
    if (more) note(`These are the newest ${limit}. A higher --limit shows more.`);
    else if (count === 0) note('No instances');
  });
}

function toRow({ id, workflow, status, createdAt, stage, error, waitingFor }: InstanceSummary): string[] {
  const [first, ...others] = waitingFor;
  const waits = first ? `waits for ${describeWaiting(first)}${others.length > 0 ? ' and more' : ''}` : '';
  return [id, workflow, status, createdAt, shorten(stage ?? '', 40), shorten(error ? describeError(error) : waits, 80)];
}
