import { isDeepStrictEqual } from 'node:util';
import type { RecordedEvent } from '../../runtime/core/history.js';
import { isFinal } from '../../runtime/data/status.js';
import type { HistoryChunk, InstanceRow, InstanceWrite } from '../../runtime/stores/store.js';
import { fits } from './builds.js';
import { Blame } from './checks/blame.js';
import { Blobs } from './checks/blobs.js';
import { checkHolds } from './checks/holds.js';
import { Mail } from './checks/mail.js';
import { Queues } from './checks/queues/queues.js';
import { checkKey, checkResults } from './checks/redone.js';
import { Reports } from './checks/reports.js';
import { Requests } from './checks/requests.js';
import { Tasks } from './checks/tasks.js';
import { checkTerms } from './checks/terms.js';
import { Topics } from './checks/topics.js';
import { checkUndos } from './checks/undos.js';
import type { Commit } from './database.js';
import { baseId, derivedId } from './derived.js';
import type { SimulatedProcess } from './process.js';
import type { Recording } from './recordings.js';
import { endings, inputs, lifeOf, RunRecord, turnStarts } from './run-record.js';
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
  /** Those whose authors never learnt what they had claimed. */
  readonly unanswered = new Set<number>();
  readonly runs = new Map<string, RunRecord>();
  /** By idempotency key. */
  readonly calls = new Map<string, { run: RunRecord; key: string }>();
  /** The `token` of every input that became durable, the reason of every cancel and terminate, and the `by` of every rescue. */
  readonly tokens = new Set<string>();
  /** By the `by` of each rescue, the row that its commit replaced, if that commit brought no other. */
  readonly replaced = new Map<string, InstanceRow>();
  /** For each worker, the last commit that took its leases away. */
  readonly dismissedIn = new Map<string, number>();
  /** The workers whose lease has run out at some time. */
  readonly wasSilent = new Set<string>();
  /** Those of them that another has dismissed. */
  readonly wasGivenUp = new Set<string>();
  /** For each id, the last commit in which an instance ended or was deleted. */
  readonly endedIn = new Map<string, number>();
  /** By id, the process of each worker that has ever registered. */
  readonly workers = new Map<string, SimulatedProcess>();
  readonly mail: Mail;
  readonly queues: Queues;
  readonly reports: Reports;
  readonly blame: Blame;
  readonly requests: Requests;
  readonly topics: Topics;
  private readonly tasks: Tasks;
  private readonly blobs: Blobs;
  private readonly logLines = new Set<string>();
  /** By queue, what the trace last showed of it. */
  private readonly traced = new Map<string, string>();
  private readonly ticks = new Set<string>();

  constructor(private readonly simulation: Simulation) {
    this.mail = new Mail(simulation.world, this);
    this.queues = new Queues(simulation);
    this.reports = new Reports(simulation);
    this.blame = new Blame(simulation);
    this.requests = new Requests(simulation);
    this.topics = new Topics(simulation);
    this.blobs = new Blobs(simulation);
    this.tasks = new Tasks(simulation);
  }

  runsOf(id: string): RunRecord[] {
    return [...this.runs.values()].filter((run) => baseId(run.id) === baseId(id));
  }

  committed(commit: Commit): void {
    const { world } = this.simulation;
    const { process, changes, recordings } = commit;
    world.note('commit', process.name, ++this.commits);
    if (world.isTraced) this.trace(commit);

    this.blobs.check(commit);
    for (const worker of changes.dismiss) {
      if (worker !== commit.worker) {
        world.note('lost lease', worker);
        this.wasGivenUp.add(worker);
        world.check(
          this.wasSilent.has(worker),
          'promise 2',
          'only a worker that has gone or stood still is given up',
          worker,
        );
        this.blame.wentDown(worker, commit);
      }
      this.dismissedIn.set(worker, this.commits);
    }
    for (const { id } of changes.register) this.workers.set(id, process);
    this.queues.begin(commit);
    this.reports.follow(commit);
    this.requests.begin(commit);
    for (const recording of recordings) this.record(commit, recording);
    for (const row of changes.removed) {
      world.note('purge', row.id);
      world.check(
        this.runs.get(row.runId)?.ending ?? this.hasEnded(row),
        'promise 1',
        'only what has ended is deleted',
        row,
      );
      // The same commit may have set it aside first.
      const isPurged = changes.clearPastResults.some((id) => id === row.id || id.startsWith(`${baseId(row.id)}~`));
      const status = this.runs.get(row.runId)?.ending?.type;
      world.check(isPurged || status !== 'WorkflowFailed', 'promise 1', 'only a purge deletes a failed run', row);
      this.endedIn.set(row.id, this.commits);
    }
    for (const { before, row } of changes.writes) if (before && before.id !== row.id) world.note('set aside', row.id);
    for (const write of changes.writes) this.written(commit, write);
    this.noteRescues(commit);
    this.mail.balance();
    this.queues.check(commit);
    this.tasks.check(commit);
    this.reports.check(commit);
    this.requests.checkRecords(commit);
    this.topics.check(commit);
    checkTerms(this.simulation, commit);
  }

  logged(id: string, text: string): void {
    const isNew = !this.logLines.has(text) || this.runsOf(id).some((run) => run.wasRetried);
    this.simulation.world.check(isNew, 'replay', 'a log line is written once', id, text);
    this.logLines.add(text);
  }

  private noteRescues({ changes, recordings }: Commit): void {
    const { database } = this.simulation;
    const brought = new Map<string, string>();
    for (const { id, events } of recordings) for (const { by } of events) brought.set(by, id);
    for (const { row } of changes.writes) {
      for (const { input } of database.messagesOf(database.byId.get(row.id))) brought.set(input.by, row.id);
      brought.set(JSON.parse(row.details).by?.restart, row.id);
    }
    const fresh = [...brought].filter(([by]) => by && !this.tokens.has(by));
    for (const [by, id] of fresh) {
      this.tokens.add(by);
      const { before } = changes.writes.find((write) => write.before?.id === id) ?? {};
      if (fresh.length === 1 && before) this.replaced.set(by, before);
    }
  }

  private trace(commit: Commit): void {
    const { world, database } = this.simulation;
    world.note('  changes', summaryOf(commit));
    for (const { name, state, records } of [...database.namedQueues].map(([name, queue]) => ({ name, ...queue }))) {
      const { running, starting, starts, isPaused } = JSON.parse(state);
      const kept = [...records].filter(([id]) => !id.startsWith('abilities')).map((record) => record.join(' '));
      const text =
        JSON.stringify({ running, starting, starts, isPaused }) + kept.map((line) => `\n           ${line}`).join('');
      if (text !== this.traced.get(name)) world.note('  queue', name, text);
      this.traced.set(name, text);
    }
  }

  private hasEnded(row: InstanceRow): boolean {
    return this.runsOf(row.id).some((run) => run.life === lifeOf(row) && run.ending?.type in statusAfter);
  }

  private record(commit: Commit, { id, startedAs, workflow, life, runId, events }: Recording): void {
    const { world, family } = this.simulation;
    const { process, worker, wasRegistered } = commit;
    const outline = family.find(({ name }) => name === workflow);
    const run = this.runs.get(runId) ?? new RunRecord(world, startedAs, outline, life, runId);
    this.runs.set(runId, run);
    const found = commit.found.get(runId);
    const before = found?.row;
    for (const event of events) {
      world.note(event.type, id, event);
      if (turnStarts.has(event.type)) {
        const isOwner = wasRegistered && (before?.owner ?? worker) === worker;
        world.check(isOwner, 'promise 3', 'only the holder of a lease gives a turn', process.name, before, event);
        const isSuspended = run.events.findLast(({ type }) => type === 'Suspended' || type === 'Resumed');
        world.check(isSuspended?.type !== 'Suspended', 'order', 'a suspended run takes no turn', id, event);
      }
      checkKey(world, run, event);
      run.add(event, this.commits);
      this.mail.recorded(run, event, found);
      this.queues.recorded(commit, run, event);
      this.requests.recorded(run, event);
      this.topics.recorded(commit, run, event);
      if ('attempt' in event && inputs.has(event.type)) this.tasks.answered(commit, run, event);
      if (endings.has(event.type) && event.type !== 'WorkflowContinued') this.endedIn.set(id, this.commits);
      this.follow(run, event);
      checkResults(world, run, event);
    }
  }

  private follow(run: RunRecord, event: RecordedEvent): void {
    const { world } = this.simulation;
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
    } else if (endings.has(event.type) && event.type !== 'WorkflowTerminated') {
      checkUndos(world, run, run.outline.undos);
    }
    if ('reason' in event) this.tokens.add(event.reason);
  }

  private written(commit: Commit, { before, row, history, payloads, inbox }: InstanceWrite): void {
    const { world, database } = this.simulation;
    const run = this.runs.get(row.runId);
    const events = run?.events ?? [];
    const stored = database.byId.get(row.id);
    const isDecided = (chunk: HistoryChunk): boolean =>
      database.whole(chunk.events) === JSON.stringify(events.slice(chunk.firstSeq - 1, chunk.lastSeq));
    const isWhole =
      row.historyLength === events.length &&
      (stored.history.at(-1)?.lastSeq ?? 0) === events.length &&
      stored.history.every((chunk, index) => chunk.firstSeq === (stored.history[index - 1]?.lastSeq ?? 0) + 1) &&
      history.every(isDecided);
    world.check(isWhole, 'promise 3', 'the stored history is the one that was decided', row, history);

    const messages = database.messagesOf(stored).map(({ input }) => input);
    const isRetrying = messages[0]?.type === 'Retried';
    const status = isRetrying ? undefined : statusAfter[run?.ending?.type];
    world.check(status ? row.status === status : !isFinal(row.status), 'promise 3', 'status follows history', row);
    const result = JSON.parse(database.payloadOf(stored, 'result')) ?? {};
    const hasResult = result.status === status && isDeepStrictEqual(result.output, status && run.ending.output);
    world.check(hasResult, 'promise 3', 'the result follows history', row, result);

    checkHolds(world, row, run, messages);
    if ((row.status === 'Running' || row.status === 'Held') && row.owner === null && row.readyAt === null) {
      const isAdrift = row.wakeAt === null && row.details.includes('"waitingFor":[]');
      world.check(!isAdrift, 'progress', 'a running instance waits for something', row);
      const isOwed = messages.length > 0 || run?.isPaused;
      world.check(!isOwed, 'progress', 'an instance that is owed a turn has an owner, or asks for one', row);
    }

    const backlog = [...stored.backlog]
      .sort(([one], [other]) => one - other)
      .flatMap(([, page]) => JSON.parse(database.whole(page)));
    this.mail.stored(run?.life ?? lifeOf(row), row, [...backlog, ...messages]);
    for (const message of messages.slice(messages.length - inbox.length)) {
      if ('attempt' in message) this.tasks.answered(commit, run, message);
      if ('reason' in message) this.tokens.add(message.reason);
    }
    for (const [name, json] of payloads) if (name === 'input') this.tokens.add(JSON.parse(database.whole(json)).token);
    const isRestart = row.details.includes('"restartOf"');
    if (!before && !isRestart && JSON.parse(database.payloadOf(stored, 'input')).token === 'tick') {
      world.note('scheduled start', row.id);
      world.check(!this.ticks.has(row.id), 'order', 'a tick of a schedule starts one instance', row);
      this.ticks.add(row.id);
    }
    if (row.details.includes('"trial"') && !before.details.includes('"trial"')) world.note('trial', row.id);
    if (row.status === 'Stalled' && before?.status !== 'Stalled') this.stalled(commit.process, row);
  }

  private stalled(process: SimulatedProcess, row: InstanceRow): void {
    const { world } = this.simulation;
    const { error } = JSON.parse(row.details);
    world.check(error.message.includes('Deploy'), 'promise 5', 'a stalled instance names the remedy', row);
    if (error.cause) {
      this.blame.stalled(row, error.cause.name);
      return;
    }
    world.note('stall', row.id, error.message);
    world.check(!fits(process.build, row.version), 'replay', 'the code that made a history fits it', row.id, error);
  }
}

/** For a trace. */
function summaryOf({ changes, claimed }: Commit): object {
  const { writes, reports, finishedTasks, releasedTasks, dismiss } = changes;
  const lists = {
    writes: writes.map(({ row, inbox, tasks, removedTasks }) => {
      const { id, status, owner, wakeAt, readyAt, revision } = row;
      const { deaths, failedTrials, trial, tasksPaused } = JSON.parse(row.details);
      const added = tasks.map(({ seq, worker }) => `${seq} ${worker}`);
      const fields = {
        owner,
        wakeAt,
        readyAt,
        revision,
        deaths,
        failedTrials,
        trial,
        tasksPaused,
        inbox,
        added,
        removedTasks,
      };
      return [id, status, withoutEmpty(fields)];
    }),
    records:
      changes.records && withoutEmpty({ ...changes.records, removed: changes.records.removed.map(({ id }) => id) }),
    reports,
    finishedTasks,
    releasedTasks,
    dismiss,
    claimed: claimed.instances.flat().map(({ id }) => id),
    claimedTasks: claimed.tasks.flat().map(({ instance, seq }) => ({ instance, seq })),
  };
  return withoutEmpty(lists);
}

function withoutEmpty(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null && value.length !== 0));
}
