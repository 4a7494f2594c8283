import { Argument, type Command } from 'commander';
import type { QueueDescription } from '../../client/engine.js';
import { createQueueClient, type QueueClient, QueueNotFound } from '../../client/queues.js';
import type { QueueDeclaration, QueueLimits } from '../../data/declarations.js';
import { formatDuration } from '../../data/duration.js';
import type { Program } from '../../workflow/program.js';
import { addUrlOption, withEngine } from '../engine.js';
import { explain, WrongCall } from '../failure.js';
import { hasGenerated, importGenerated } from '../generated.js';
import type { InstanceFlags } from '../instances/call-command.js';
import { addSettings, jsonOption, notEmpty, resolveSettings } from '../settings.js';
import { note, oneLine, print, printJson, table } from '../terminal.js';
import { userName } from '../user.js';

type Action = 'pause' | 'resume';

interface Flags extends InstanceFlags {
  readonly by?: string;
}

export function define(command: Command): void {
  command
    .addArgument(new Argument('[action]', 'without one, it lists the queues').choices(['pause', 'resume']))
    .argument('[name]', "the queue's name", notEmpty)
    .option('--by <name>', 'who pauses or resumes it (default: your user name)');
  addUrlOption(addSettings(command, 'db', 'out'))
    .addOption(jsonOption())
    .action((action: Action | undefined, name: string | undefined, flags: Flags) =>
      action ? change(action, name, flags) : list(flags),
    );
}

async function list(flags: InstanceFlags): Promise<void> {
  const queues = await withEngine(flags, { create: false }, async (engine) =>
    createQueueClient(engine, await declaredQueues(flags)).list(),
  );
  if (flags.json) printJson(queues);
  else if (queues.length === 0) note('No queues');
  else
    print(table([['NAME', 'RUNNING', 'WAITING', 'OLDEST WAIT', 'LIMITS', 'PAUSED'], ...queues.map(toRow)]).join('\n'));
}

async function change(action: Action, name: string | undefined, flags: Flags): Promise<void> {
  if (name === undefined) throw new WrongCall(`Name the queue, as in "wfc queues ${action} NAME".`);
  await withEngine(flags, { create: false }, async (engine) => {
    const call = (queues: QueueClient): Promise<void> => queues[action](name, { by: flags.by ?? userName() });
    // In an outage, a queue that the database knows is paused without loading the project.
    await call(createQueueClient(engine)).catch(async (error) => {
      if (flags.url || !(error instanceof QueueNotFound)) throw error;
      await call(createQueueClient(engine, await declaredQueues(flags)));
    });
  });
  if (flags.json) printJson({ name, action });
  else if (action === 'resume') print(oneLine(`Resumed ${name}`));
  else print(oneLine(`Paused ${name}: what is running goes on, and nothing more starts`));
}

/** Those of the generated folder as it stands, since a half-edited project must not hold up an operator. */
async function declaredQueues(flags: InstanceFlags): Promise<readonly QueueDeclaration[]> {
  if (flags.url) return [];
  const { out } = resolveSettings(flags);
  if (!flags.out && !hasGenerated(out, 'program')) return [];
  try {
    return (await importGenerated<{ program: Program }>(out, 'program')).program.queues ?? [];
  } catch (error) {
    note(oneLine(`Only the queues that the database knows count here: ${explain(error)}`));
    return [];
  }
}

function toRow({ name, running, waiting, oldestWait, limits, paused, by }: QueueDescription): string[] {
  const own = describeLimits(limits);
  const perKey = describeLimits(limits.perKey ?? {});
  return [
    name,
    String(running),
    String(waiting),
    oldestWait === null ? '-' : formatDuration(oldestWait < 1000 ? oldestWait : oldestWait - (oldestWait % 1000)),
    [own, perKey && `per key: ${perKey}`].filter(Boolean).join('; ') || 'none',
    paused ? `yes${by ? `, by ${by}` : ''}` : 'no',
  ];
}

/** "10 at once, 20/s". */
function describeLimits({ concurrency, rate }: QueueLimits): string {
  const parts = concurrency === undefined ? [] : [`${concurrency} at once`];
  if (rate) parts.push(`${rate.count}/${formatDuration(rate.per).replace(/^1([a-z]+)$/, '$1')}`);
  return parts.join(', ');
}
