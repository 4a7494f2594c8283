import { withEngine, withServer } from '../engine.js';
import type { CommandRequest, InstanceFlags } from '../instances/call-command.js';
import { checkStart, findContract, loadContracts } from '../instances/contracts.js';
import { resolveSettings } from '../settings.js';
import { oneLine, print, printJson } from '../terminal.js';

export async function run(request: CommandRequest<'start'>, flags: InstanceFlags): Promise<void> {
  const { id } = await start(request, flags);
  if (flags.json) printJson({ id, workflow: request.workflow });
  else print(oneLine(id));
}

async function start(given: CommandRequest<'start'>, flags: InstanceFlags): Promise<{ id: string }> {
  if (flags.url) return withServer(flags.url, (server) => server.calls.start(given));

  const { workflow, input, id, startAt, ifExists, by } = given;
  const contract = findContract(await loadContracts(resolveSettings(flags)), workflow);
  // Checked before the database is opened, so that a refused start leaves no new file.
  const request = checkStart(contract, input, { id, startAt, ifExists, by });
  await withEngine(flags, { create: true }, (engine) => engine.start(contract, request));
  return request;
}
