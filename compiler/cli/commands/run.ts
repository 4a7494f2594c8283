import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { type Command, Option } from 'commander';
import { loadActivities } from '../../../runtime/cli/activities.js';
import { isPostgres } from '../../../runtime/cli/engine.js';
import { Failure, WrongCall } from '../../../runtime/cli/failure.js';
import { loadProgram } from '../../../runtime/cli/generated.js';
import { checkStart, findContract } from '../../../runtime/cli/instances/contracts.js';
import { describeWaiting } from '../../../runtime/cli/instances/wording.js';
import { readJsonArgument } from '../../../runtime/cli/json-argument.js';
import { addSettings, resolveSettings, type Settings } from '../../../runtime/cli/settings.js';
import { exitCodeOf, type StopSignal, stopRequested } from '../../../runtime/cli/signals.js';
import { note, oneLine, printJson } from '../../../runtime/cli/terminal.js';
import { userName } from '../../../runtime/cli/user.js';
import type { Engine, InstanceDescription, StartRequest } from '../../../runtime/client/engine.js';
import { waitForOutput } from '../../../runtime/client/result.js';
import type { Contract } from '../../../runtime/data/declarations.js';
import { InstanceNotFound } from '../../../runtime/data/errors.js';
import { checkInstanceId } from '../../../runtime/data/instance-id.js';
import { isFinal } from '../../../runtime/data/status.js';
import { Host } from '../../../runtime/host/host.js';
import type { Program } from '../../../runtime/workflow/program.js';
import { shellWord } from '../paths.js';
import { buildProject } from '../project.js';
import { inRealTime, type RunEnvironment, skippingTime } from '../run/environment.js';
import { addEventArgument, type EventArgument, noteUntaken, readEvents, send, toMessages } from '../run/events.js';
import { LiveSteps } from '../run/live-steps.js';
import { QueueNotes } from '../run/queue-notes.js';

interface Flags extends Partial<Settings> {
  readonly input?: string;
  readonly id?: string;
  readonly event?: readonly EventArgument[];
  readonly skipTime?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<workflow>', "the workflow's name")
    .option('--input <json>', 'the input: JSON, @file or - for stdin')
    .option('--id <id>', "the instance's id; one that exists is taken up again")
    .option(
      '--event <name=json>',
      'an event to raise, or a request to ask, at the start; may be repeated',
      addEventArgument,
    )
    .option('--skip-time', 'skip every wait, on a virtual clock and a temporary database')
    .addOption(new Option('--json', 'the output is always JSON').hideHelp());
  addSettings(command, 'definitions', 'out', 'activities', 'db').action(run);
}

async function run(workflow: string, flags: Flags): Promise<void> {
  const settings = resolveSettings(flags);
  const jsonArguments = [flags.input, ...(flags.event ?? []).map(({ json }) => json)];
  if (jsonArguments.filter((text) => text === '-').length > 1)
    throw new WrongCall('Only one argument can be read from stdin');
  const input = await readJsonArgument(flags.input, '--input');
  const events = await readEvents(flags.event ?? []);

  await buildProject(settings);
  const { program, contracts } = await loadProgram(settings.out);
  const contract = findContract(contracts, workflow);

  // All that can be refused is checked before anything is stored. An instance that is taken up needs no input.
  const newRequest = (): StartRequest => checkStart(contract, input, { id: flags.id, by: userName() });
  const hasInstances = !flags.skipTime && (isPostgres(settings.db) || existsSync(settings.db));
  const request = hasInstances && flags.id !== undefined && input === undefined ? undefined : newRequest();
  const id = request?.id ?? checkInstanceId(flags.id);
  const messages = toMessages(contract, id, events);

  const activities = await loadActivities(settings.activities, program);

  const environment = flags.skipTime ? skippingTime() : await inRealTime(settings);
  const { engine } = environment;
  try {
    const steps = new LiveSteps(id, environment.now);
    if (engine instanceof Host) engine.observe({ event: (instance, event) => steps.event(instance.id, event) });
    const workflows = workflowsToRun(program, contract);
    const worker = engine.createWorker(program, activities, { schedules: false, logger: steps.logger, workflows });
    const stop = stopRequested();

    const existing = await findInstance(engine, contract, id);
    const hasOtherInput = existing && request && !isDeepStrictEqual(request.input, existing.input);
    // Nobody asked for this instance by its id, and its output would pass for that of the input given.
    if (hasOtherInput && flags.id === undefined) {
      throw new Failure(
        oneLine(`The id "${id}" is taken by an instance with another input. `) +
          `Take that one up with --id ${oneLine(shellWord(id))}, or start a new one with another --id.`,
      );
    }
    if (existing) announce(existing);
    else await engine.start(contract, request ?? newRequest());
    if (hasOtherInput) note('It keeps the input that it has, which differs from --input.');
    if (existing && isFinal(existing.status)) return printJson(await waitForOutput(engine, { id }));
    for (const message of messages) await send(engine, contract, message);

    if (engine instanceof Host && !flags.skipTime) await engine.confineTo(id);
    await worker.start();
    try {
      const signal = await driveToEnd(environment, id, new QueueNotes(engine, program, activities), stop);
      if (!signal) return await noteUntaken(engine, contract, messages);
      process.exitCode = exitCodeOf(signal);
      const again = `wfc run ${shellWord(workflow)} --id ${shellWord(id)}${flags.schema ? ` --schema ${flags.schema}` : ''}${flags.db ? ' with the same --db' : ''}`;
      note(flags.skipTime ? 'Stopped' : `Stopping, once running activities have ended. To go on: ${oneLine(again)}`);
    } finally {
      await worker.stop(flags.skipTime ? { grace: 0 } : {});
    }
  } finally {
    await engine.close();
  }
}

/** One that reaches no other can run on SQLite, though another workflow has an activity that needs PostgreSQL. */
function workflowsToRun({ workflows }: Program, [{ name }]: Contract): string[] | undefined {
  const versions = workflows.filter(({ signature }) => signature.name === name);
  const reachesOthers = versions.some(
    ({ features = {} }) => (features.run ?? features.send ?? features.ask) !== undefined,
  );
  return reachesOthers ? undefined : [name];
}

async function findInstance(
  engine: Engine,
  [{ name }]: Contract,
  id: string,
): Promise<InstanceDescription | undefined> {
  try {
    return await engine.describe({ id, workflow: name });
  } catch (error) {
    if (error instanceof InstanceNotFound) return undefined;
    throw error;
  }
}

function announce({ id, status, waitingFor }: InstanceDescription): void {
  const waits = waitingFor[0] ? ` and waits for ${describeWaiting(waitingFor[0])}` : '';
  if (isFinal(status))
    note(oneLine(`${id} has ended already, so nothing runs. For a new instance, give another --id.`));
  else note(oneLine(`Taking up ${id}, which is ${status.toLowerCase()}${waits}`));
}

/** Prints the output, or gives the signal that came first. */
async function driveToEnd(
  environment: RunEnvironment,
  id: string,
  queues: QueueNotes,
  stop: Promise<StopSignal>,
): Promise<StopSignal | undefined> {
  const over = new AbortController();
  const ended = waitForOutput(environment.engine, { id }, { signal: over.signal }).then(
    (output) => void printJson(output),
  );
  try {
    return await Promise.race([ended, stop, environment.drive(id, queues, over.signal).then(() => ended)]);
  } finally {
    over.abort();
  }
}
