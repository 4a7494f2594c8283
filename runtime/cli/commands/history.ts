import type { Command } from 'commander';
import { readHistory } from '../../client/paging.js';
import { withEngine } from '../engine.js';
import type { CommandRequest, InstanceFlags } from '../instances/call-command.js';
import { printJsonItems, printRows } from '../instances/listing.js';
import { describeDetails } from '../instances/wording.js';
import { wholeNumber } from '../settings.js';
import { note } from '../terminal.js';

export function define(command: Command): void {
  command.option('--limit <count>', 'at most this many', wholeNumber);
}

export function run(
  { id, after }: CommandRequest<'history'>,
  flags: InstanceFlags & { limit?: number },
): Promise<void> {
  return withEngine(flags, { create: false, id }, async (engine) => {
    const events = readHistory(engine, { id }, { after, limit: flags.limit });
    if (flags.json) return printJsonItems(events);
    const count = await printRows(events, ['SEQ', 'AT', 'TYPE', 'STEP', 'DETAILS'], (event) => [
      String(event.seq),
      event.at,
      event.type,
      String(event.key ?? event.step ?? ''),
      describeDetails(event),
    ]);
    if (count === 0) note('No events');
  });
}
