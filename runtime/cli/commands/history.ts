import type { Command } from 'commander';
import { readHistory } from '../../client/paging.js';
import { checkInstanceId } from '../../data/instance-id.js';
import { withEngine } from '../engine.js';
import { addInstanceOptions, type InstanceFlags } from '../instances/command.js';
import { printJsonItems, printRows } from '../instances/listing.js';
import { describeDetails } from '../instances/wording.js';
import { wholeNumber } from '../settings.js';
import { note } from '../terminal.js';

interface Flags extends InstanceFlags {
  readonly after?: number;
  readonly limit?: number;
}

export function define(command: Command): void {
  command
    .argument('<id>', "the instance's id")
    .option('--after <seq>', 'only the events after this one', wholeNumber)
    .option('--limit <count>', 'at most this many', wholeNumber);
  addInstanceOptions(command).action((id: string, flags: Flags) =>
    withEngine(flags, { create: false, id }, async (engine) => {
      const events = readHistory(engine, { id: checkInstanceId(id) }, { after: flags.after, limit: flags.limit });
      if (flags.json) return printJsonItems(events);
      const count = await printRows(events, ['SEQ', 'AT', 'TYPE', 'STEP', 'DETAILS'], (event) => [
        String(event.seq),
        event.at,
        event.type,
        String(event.key ?? event.step ?? ''),
        describeDetails(event),
      ]);
      if (count === 0) note('No events');
    }),
  );
}
