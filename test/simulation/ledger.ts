import { isDeepStrictEqual } from 'node:util';
import type { RecordedEvent } from '../../runtime/core/history.js';
import { isFinal } from '../../runtime/data/status.js';
import type { Changes, HistoryChunk, InstanceRow, InstanceWrite } from '../../runtime/stores/store.js';
import { fits } from './builds.js';
import { Mail } from './checks/mail.js';
import { checkUndos } from './checks/undos.js';
import { baseId, derivedId } from './derived.js';
import type { Recording } from './faulty-store.js';
import type { SimulatedProcess } from './process.js';
import { endings, inputs, RunRecord } from './run-record.js';
import type { Simulation } from './simulation.js';

const statusAfter = {
  WorkflowCompleted: 'Completed',
  WorkflowFailed: 'Failed',
  WorkflowCancelled: 'Cancelled',
  WorkflowTerminated: 'Terminated',
};

/** The simulation's own account of every commit that really happened, whatever its process was told. */
export class Ledger {
  commits = 0;
  readonly runs = new Map<string, RunRecord>();
  /** By idempotency key. */
  readonly calls = new Map<string, { run: RunRecord; key: string }>();
  /** The `token` of every input that became durable, and the reason of every cancel and terminate. */
  readonly tokens = new Set<string>();
  /** For each worker, the last commit that took its leases away. */
  readonly dismissedIn = new Map<string, number>();
  /** For each id, the last commit in which an instance ended or was deleted. */
  readonly endedIn = new Map<string, number>();
  readonly mail: Mail;
  private readonly logLines = new Set<string>();
  private readonly ticks = new Set<string>();

  constructor(private readonly simulation: Simulation) {
    this.mail = new Mail(simulation.world, this);
  }

  runsOf(id: string): RunRecord[] {
    return [...this.runs.values()].filter((run) => baseId(run.id) === baseId(id));
  }

  committed(process: SimulatedProcess, changes: Changes, recordings: readonly Recording[]): void {
    const { world } = this.simulation;
    process.knowsOf = ++this.commits;
    process.workerId = changes.renew[0]?.id ?? process.workerId;
    world.note('commit', process.name, this.commits);

    for (const recording of recordings) this.record(process, recording, changes);
    for (const row of changes.removed) {
      world.note('purge', row.id);
      world.check(
        this.runs.get(row.runId)?.ending ?? this.hasEnded(row),
        'promise 1',
        'only what has ended is deleted',
        row,
      );
      const isPurged = changes.clearPastResults.includes(row.id);
      const status = this.runs.get(row.runId)?.ending?.type;
      world.check(isPurged || status !== 'WorkflowFailed', 'promise 1', 'only a purge deletes a failed run', row);
      this.endedIn.set(row.id, this.commits);
    }
    for (const { before, row } of changes.writes) if (before && before.id !== row.id) world.note('set aside', row.id);
    for (const write of changes.writes) this.written(process, write);
    this.mail.balance();
    for (const worker of changes.dismiss) {
      if (worker !== process.workerId) world.note('lost lease', worker);
      this.dismissedIn.set(worker, this.commits);
    }
  }

  logged(id: string, text: string): void {
    const isNew = !this.logLines.has(text) || this.runsOf(id).some((run) => run.wasRetried);
    this.simulation.world.check(isNew, 'replay', 'a log line is written once', id, text);
    this.logLines.add(text);
  }

  private hasEnded(row: InstanceRow): boolean {
    return this.runsOf(row.id).some((run) => run.life === lifeOf(row) && run.ending?.type in statusAfter);
  }

  private record(
    process: SimulatedProcess,
    { id, startedAs, workflow, life, runId, events }: Recording,
    changes: Changes,
  ): void {
    const { world, activities } = this.simulation;
    const run = this.runs.get(runId) ?? new RunRecord(world, startedAs, workflow, life, runId);
    this.runs.set(runId, run);
    const before = changes.writes.find(({ before }) => before?.runId === runId)?.before;
    for (const event of events) {
      world.note(event.type, id, event);
      if (inputs.has(event.type)) {
        const isOwner = (before?.owner ?? process.workerId) === process.workerId;
        world.check(isOwner, 'promise 3', 'only the holder of a lease gives a turn', process.name, before, event);
        const isSuspended = run.events.findLast(({ type }) => type === 'Suspended' || type === 'Resumed');
        world.check(isSuspended?.type !== 'Suspended', 'order', 'a suspended run takes no turn', id, event);
      }
      run.add(event, this.commits);
      this.mail.recorded(run, event);
      if ('attempt' in event && inputs.has(event.type)) activities.checkAnswer(process, runId, before, event);
      if (endings.has(event.type) && event.type !== 'WorkflowContinued') this.endedIn.set(id, this.commits);
      this.follow(run, event);
    }
  }

  private follow(run: RunRecord, event: RecordedEvent): void {
    const { world, family } = this.simulation;
    const { id, runId } = run;
    if (event.type === 'WorkflowStarted') this.tokens.add(event.input.token);
    else if (event.type === 'ActivityScheduled') {
      this.calls.set(derivedId('call', runId, event.key), { run, key: event.key });
      const isRight = !event.input.id || run.wasRetried || event.input.id === derivedId('uuid', runId, event.key, 0);
      world.check(isRight, 'promise 8', 'uuid() follows from the run and the key', runId, event);
    } else if (event.type === 'ChildScheduled') {
      const isRight = event.id.startsWith(event.workflow) || event.id === derivedId('child', runId, event.key);
      world.check(isRight, 'promise 8', "a child's id follows from the run and the key", runId, event);
    } else if (event.type === 'ChildCompleted') {
      const child = run.events.findLast((other) => other.type === 'ChildScheduled' && other.key === event.key);
      const isRight = this.runsOf(child.id).some(({ ending }) => ending?.output === event.output);
      world.check(isRight, 'promise 1', "a parent gets its child's output", id, event);
    } else if (endings.has(event.type)) {
      if (event.type !== 'WorkflowTerminated') {
        checkUndos(world, run, family.find(({ name }) => name === run.workflow).undos);
      }
    }
    if ('reason' in event) this.tokens.add(event.reason);
  }

  private written(process: SimulatedProcess, { before, row, history, payloads, inbox }: InstanceWrite): void {
    const { world, database, activities } = this.simulation;
    const run = this.runs.get(row.runId);
    const events = run?.events ?? [];
    const stored = database.byId.get(row.id);
    const isDecided = (chunk: HistoryChunk): boolean =>
      chunk.events === JSON.stringify(events.slice(chunk.firstSeq - 1, chunk.lastSeq));
    const isWhole =
      row.historyLength === events.length &&
      (stored.history.at(-1)?.lastSeq ?? 0) === events.length &&
      stored.history.every((chunk, index) => chunk.firstSeq === (stored.history[index - 1]?.lastSeq ?? 0) + 1) &&
      history.every(isDecided);
    world.check(isWhole, 'promise 3', 'the stored history is the one that was decided', row, history);

    const messages = stored.inbox.map((json) => JSON.parse(json).input);
    const isRetrying = messages[0]?.type === 'Retried';
    const status = isRetrying ? undefined : statusAfter[run?.ending?.type];
    world.check(status ? row.status === status : !isFinal(row.status), 'promise 3', 'status follows history', row);
    const result = JSON.parse(stored.payloads.get('result') ?? '{}');
    const hasResult = result.status === status && isDeepStrictEqual(result.output, status && run.ending.output);
    world.check(hasResult, 'promise 3', 'the result follows history', row, result);

    const isAdrift = row.status === 'Running' && row.wakeAt === null && row.details.includes('"waitingFor":[]');
    world.check(!isAdrift, 'progress', 'a running instance waits for something', row);

    this.mail.stored(run?.life ?? lifeOf(row), row.id, messages);
    for (const message of messages.slice(messages.length - inbox.length)) {
      if ('attempt' in message) activities.checkAnswer(process, row.runId, before, message);
      if ('reason' in message) this.tokens.add(message.reason);
    }
    for (const [name, json] of payloads) if (name === 'input') this.tokens.add(JSON.parse(json).token);
    if (!before && JSON.parse(stored.payloads.get('input')).token === 'tick') {
      world.note('scheduled start', row.id);
      world.check(!this.ticks.has(row.id), 'order', 'a tick of a schedule starts one instance', row);
      this.ticks.add(row.id);
    }
    if (row.status === 'Stalled' && before?.status !== 'Stalled') this.stalled(process, row);
  }

  private stalled(process: SimulatedProcess, row: InstanceRow): void {
    const { world } = this.simulation;
    const { error } = JSON.parse(row.details);
    world.note('stall', row.id, error.message);
    world.check(!fits(process.build, row.version), 'replay', 'the code that made a history fits it', row.id, error);
    world.check(error.message.includes('Deploy'), 'promise 5', 'a stalled instance names the remedy', row);
  }
}

function lifeOf(row: InstanceRow): string {
  return JSON.parse(row.details).firstRunId ?? row.runId;
}
