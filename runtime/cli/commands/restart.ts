import { workflowOf } from '../../client/calls/call.js';
import { calls } from '../../client/calls/table.js';
import type { Engine } from '../../client/engine.js';
import { withEngine, withServer } from '../engine.js';
import type { CommandRequest, InstanceFlags } from '../instances/call-command.js';
import { resolveSettings } from '../settings.js';
import { oneLine, print, printJson } from '../terminal.js';

export async function run(request: CommandRequest<'restart'>, flags: InstanceFlags): Promise<void> {
  const { id } = request;
  const restartOf = await restart(request, flags);
  if (flags.json) printJson({ id, action: 'restart', restartOf });
  else print(oneLine(`Restarted ${id}${restartOf ? `: the earlier run is now ${restartOf}` : ''}`));
}

function restart(request: CommandRequest<'restart'>, flags: InstanceFlags): Promise<string | undefined> {
  const { id } = request;
  if (flags.url) {
    return withServer(flags.url, async (server) => {
      const { restartRemotely } = await import('../../engines/remote/engine.js');
      await restartRemotely(server.calls, request);
      return earlierRun(server, id);
    });
  }
  return withEngine(flags, { create: false, id }, async (engine) => {
    const workflow = await workflowOf(engine, request);
    const { findContract, loadContracts } = await import('../instances/contracts.js');
    const contract = findContract(await loadContracts(resolveSettings(flags)), workflow);
    await calls.restart.serve(request, { engine, contract });
    return earlierRun(engine, id);
  });
}

/** The restart is durable, so a read that fails must not make it look failed. */
async function earlierRun(engine: Engine, id: string): Promise<string | undefined> {
  return (await engine.describe({ id }).catch(() => undefined))?.restartOf;
}
