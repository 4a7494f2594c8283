import type { Command } from 'commander';
import { toRaiseRequest } from '../../client/requests.js';
import { checkInstanceId } from '../../data/instance-id.js';
import { withEngine, withServer } from '../engine.js';
import { addInstanceOptions, type InstanceFlags } from '../instances/command.js';
import { findContract, loadContracts } from '../instances/contracts.js';
import { readJsonArgument } from '../json-argument.js';
import { resolveSettings } from '../settings.js';
import { oneLine, print, printJson } from '../terminal.js';

interface Flags extends InstanceFlags {
  readonly eventId?: string;
}

export function define(command: Command): void {
  command
    .argument('<id>', "the instance's id")
    .argument('<event>', "the event's name")
    .argument('[payload]', 'JSON, @file or - for stdin')
    .option('--event-id <id>', 'an event that repeats this id is ignored');
  addInstanceOptions(command, 'definitions', 'out').action(
    async (id: string, event: string, payload: string | undefined, flags: Flags) => {
      await raise(checkInstanceId(id), event, await readJsonArgument(payload, 'The payload'), flags);
      if (flags.json) printJson({ id, event });
      else print(oneLine(`Raised ${event} on ${id}`));
    },
  );
}

async function raise(id: string, name: string, payload: unknown, flags: Flags): Promise<void> {
  const { eventId } = flags;
  if (flags.url) return withServer(flags.url, (server) => server.raiseByName({ id }, name, { payload, eventId }));

  await withEngine(flags, { create: false, id }, async (engine) => {
    const { workflow } = await engine.describe({ id });
    const contract = findContract(await loadContracts(resolveSettings(flags)), workflow);
    await engine.raise(contract, toRaiseRequest(contract, { id, name, payload }, { eventId }, engine.limits));
  });
}
