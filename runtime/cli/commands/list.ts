import type { Command } from 'commander';
import type { InstanceSummary } from '../../client/engine.js';
import { listInstances } from '../../client/paging.js';
import { shorten } from '../../data/words.js';
import { withEngine } from '../engine.js';
import type { CommandRequest, InstanceFlags } from '../instances/call-command.js';
import { printJsonItems, printRows } from '../instances/listing.js';
import { withSearch } from '../instances/where.js';
import { describeError, describeWaiting } from '../instances/wording.js';
import { wholeNumber } from '../settings.js';
import { note } from '../terminal.js';

/** A script gets every instance, but a terminal would be flooded. */
const limitOnTerminal = 100;

export function define(command: Command): void {
  command.option(
    '--limit <count>',
    `at most this many (default: ${limitOnTerminal} on a terminal, else all)`,
    wholeNumber,
  );
}

export async function run(request: CommandRequest<'list'>, flags: InstanceFlags & { limit?: number }): Promise<void> {
  const { cursor: _cursor, limit: _pageSize, ...given } = request;
  const { json } = flags;
  const limit = flags.limit ?? (process.stdout.isTTY && !json ? limitOnTerminal : Number.POSITIVE_INFINITY);

  await withEngine(flags, { create: false }, async (engine) => {
    const filter = await withSearch(engine, given, flags);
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
