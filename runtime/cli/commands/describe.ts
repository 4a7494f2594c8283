import type { Command } from 'commander';
import type { Engine, InstanceDescription, InstanceDetails, InstanceView } from '../../client/engine.js';
import { watchInstance } from '../../client/watch.js';
import { causeLines } from '../../data/causes.js';
import { shorten } from '../../data/words.js';
import { withEngine } from '../engine.js';
import { advice } from '../instances/advice.js';
import type { CommandRequest, InstanceFlags } from '../instances/call-command.js';
import { drained } from '../instances/listing.js';
import { brief, describeError, describeTime, describeWaiting } from '../instances/wording.js';
import { counted, oneLine, print, printable, printJson, table } from '../terminal.js';

const longestValue = 1000;
const mostFrames = 5;

export function define(command: Command): void {
  command.option('--watch', 'print a line now and after each change, until the instance ends');
}

export function run({ id }: CommandRequest<'describe'>, flags: InstanceFlags & { watch?: true }): Promise<void> {
  return withEngine(flags, { create: false, id }, async (engine) => {
    // Also before a watch, which would wait for a server that is not there.
    const instance = await engine.describe({ id });
    if (flags.watch) return printChanges(engine, id, flags);
    if (flags.json) return printJson(instance);
    const unread = instance.unreadEvents > 0 ? (await engine.inspect({ id })).unread : [];
    const now = Date.now();
    print(table(facts(instance, unread, now)).join('\n'));
    const remedy = advice(instance, unread, now);
    if (remedy) print(`\n${remedy}`);
  });
}

async function printChanges(engine: Engine, id: string, { json }: InstanceFlags): Promise<void> {
  for await (const view of watchInstance(engine, { id })) {
    print(json ? printable(JSON.stringify(view)) : oneLine(inLine(view)));
    await drained();
  }
}

function inLine({ status, stage, waitingFor, unreadEvents, error, state, output }: InstanceView): string {
  const waits = waitingFor.map(
    (wait) => describeWaiting(wait) + (wait.progress === undefined ? '' : ` (progress ${brief(wait.progress)})`),
  );
  const parts = [
    new Date().toISOString(),
    status,
    stage && `stage ${stage}`,
    waits.length > 0 && `waiting for ${shorten(waits.join(', '), longestValue)}`,
    unreadEvents > 0 && counted(unreadEvents, 'unread event'),
    error && describeError(error),
    state !== null && `state ${brief(state, longestValue)}`,
    output !== null && `output ${brief(output, longestValue)}`,
  ];
  return parts.filter(Boolean).join('  ');
}

function facts(instance: InstanceDescription, unread: InstanceDetails['unread'], now: number): string[][] {
  const { workflow, version, error, waitingFor, unreadEvents, by } = instance;
  const value = (json: unknown): string | null => (json === null ? null : brief(json, longestValue));
  const waits = waitingFor.map((wait, index) => {
    const until = wait.until ? `, until ${describeTime(wait.until, now)}` : '';
    const progress = wait.progress === undefined ? '' : `, progress ${brief(wait.progress, longestValue)}`;
    // The first is the instance's own error.
    const held = wait.error && index > 0 ? `: ${describeError(wait.error)}` : '';
    return describeWaiting(wait) + until + progress + held;
  });
  const events = unread.map(({ name, raisedAt }) => `${name}, raised ${describeTime(raisedAt, now)}`);
  if (unreadEvents > events.length) events.push(`and ${unreadEvents - events.length} more`);

  const labelled: Record<string, string | readonly string[] | null | undefined> = {
    Id: instance.id,
    Workflow: version === null ? workflow : `${workflow}, version ${version}`,
    Parent: instance.parentId,
    Status: instance.status,
    'Suspended by': by?.suspend,
    'Cancelled by': by?.cancel,
    'Terminated by': by?.terminate,
    Starts: instance.startAt && describeTime(instance.startAt, now),
    Stage: instance.stage,
    'Waiting for': waits,
    'Unread events': events,
    Error: error && describeError({ ...error, cause: undefined }),
    'Error data': value(error?.data ?? null),
    Cause: error?.cause && causeLines(error.cause, mostFrames),
    Input: value(instance.input),
    State: value(instance.state),
    Output: value(instance.output),
    'Started by': by?.start,
    'Restarted by': by?.restart,
    'Earlier run': instance.restartOf,
    Created: describeTime(instance.createdAt, now),
    Updated: describeTime(instance.updatedAt, now),
  };
  return Object.entries(labelled).flatMap(([label, lines]) =>
    [lines ?? []].flat().map((line, index) => [index === 0 ? label : '', line]),
  );
}
