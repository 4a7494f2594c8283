import { type Command, Option } from 'commander';
import { withEngine, withServer } from '../engine.js';
import { addInstanceOptions, type InstanceFlags } from '../instances/command.js';
import { checkStart, findContract, loadContracts } from '../instances/contracts.js';
import { readJsonArgument } from '../json-argument.js';
import { isoTime, resolveSettings } from '../settings.js';
import { oneLine, print, printJson } from '../terminal.js';

interface Flags extends InstanceFlags {
  readonly input?: string;
  readonly id?: string;
  readonly startAt?: string;
  readonly ifExists?: 'use' | 'replace';
}

export function define(command: Command): void {
  command
    .argument('<workflow>', "the workflow's name")
    .option('--input <json>', 'the input: JSON, @file or - for stdin')
    .option('--id <id>', "the instance's id (default: the workflow's instanceId, else a UUID)")
    .option('--start-at <time>', 'when it begins, such as 2030-01-31T09:00:00Z (default: at once)', isoTime)
    .addOption(
      new Option('--if-exists <what>', 'use an instance that has the id, or replace a finished one').choices([
        'use',
        'replace',
      ]),
    );
  addInstanceOptions(command, 'definitions', 'out').action(async (workflow: string, flags: Flags) => {
    const id = await start(workflow, flags);
    if (flags.json) printJson({ id, workflow });
    else print(oneLine(id));
  });
}

async function start(workflow: string, flags: Flags): Promise<string> {
  const input = await readJsonArgument(flags.input, '--input');
  const options = { id: flags.id, startAt: flags.startAt, ifExists: flags.ifExists };
  if (flags.url) return withServer(flags.url, (server) => server.startByName(workflow, { input, ...options }));

  const contract = findContract(await loadContracts(resolveSettings(flags)), workflow);
  // Checked before the database is opened, so that a refused start leaves no new file.
  const request = checkStart(contract, input, options);
  await withEngine(flags, { create: true }, (engine) => engine.start(contract, request));
  return request.id;
}
