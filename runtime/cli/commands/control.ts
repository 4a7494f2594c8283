import type { Command } from 'commander';
import type { Action } from '../../client/engine.js';
import { checkReason } from '../../client/requests.js';
import { checkInstanceId } from '../../data/instance-id.js';
import { withEngine } from '../engine.js';
import { addInstanceOptions, type InstanceFlags } from '../instances/command.js';
import { oneLine, print, printJson } from '../terminal.js';

const confirmations: Readonly<Record<Action, (id: string) => string>> = {
  suspend: (id) => `Suspended ${id}`,
  resume: (id) => `Resumed ${id}`,
  cancel: (id) => `Cancelling ${id}: it ends once a worker has run its undos`,
  terminate: (id) => `Terminated ${id}`,
  retry: (id) => `Retrying ${id}: a worker takes it on from the step that failed`,
  purge: (id) => `Purged ${id}`,
};

/** The six commands that act on an instance differ only in their name. */
export function define(command: Command): void {
  const action = command.name() as Action;
  command.argument('<id>', "the instance's id");
  if (action === 'cancel' || action === 'terminate')
    command.option('--reason <text>', 'why; it is kept with the instance');
  addInstanceOptions(command).action((id: string, flags: InstanceFlags & { reason?: string }) =>
    withEngine(flags, { create: false, id }, async (engine) => {
      await engine.control({ id: checkInstanceId(id) }, action, checkReason(flags.reason, engine.limits));
      if (flags.json) printJson({ id, action });
      else print(confirmations[action](oneLine(id)));
    }),
  );
}
