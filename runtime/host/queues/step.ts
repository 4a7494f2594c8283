/** All that one commit does to the named queues. It runs inside that commit, under their locks. */
import {
  type Place,
  type QueueStep,
  type QueueTables,
  read,
  type Steps,
  type TaskKind,
} from '../../stores/queue-tables.js';
import { type Changes, keyOfTask } from '../../stores/store.js';
import type { Timers } from '../environment.js';
import type { Instance } from '../instance/instance.js';
import { Admission } from './admission.js';
import { slotRequestSeq } from './ids.js';
import type { Lane } from './line.js';
import { LockedQueue, recordId } from './locked-queue.js';
import { lendersBelow, placeOf } from './place.js';
import { type Arrival, type Claim, type Grant, QueueRequest, type QueueRequests } from './requests.js';
import {
  confirmHolder,
  endHolder,
  expectStarts,
  freeSlots,
  handOver,
  recordsOfSlot,
  rekeyHolder,
  reopen,
  takeSlot,
} from './slots.js';
import { latestWake } from './state.js';
import { forgetOldStarts } from './usage.js';
import {
  changeHoldings,
  chooseSettings,
  holdingsOf,
  isOutdated,
  join,
  keepOnly,
  leave,
  noteClaim,
  otherWorkers,
  recordsOfWorker,
  recordsToFree,
} from './workers.js';

/** How many records that are due, and how many lanes that may be empty, one step looks at. */
const mostTidied = 500;

/** One queue's part of a batch. */
interface Work {
  readonly name: string;
  readonly request: QueueRequest;
  readonly arrivals: readonly Arrival[];
  /** Where stored tasks have come to wait. */
  readonly places: readonly (Place & TaskKind)[];
  readonly dismissed: readonly string[];
}

export function queueStep(requests: QueueRequests, changes: Changes, timers: Timers): QueueStep {
  return (tables) => changeQueues(tables, requests, changes, timers);
}

function* changeQueues(tables: QueueTables, requests: QueueRequests, changes: Changes, timers: Timers): Steps {
  const arrivals = requests.arrivals
    .filter((arrival) => arrival.seq !== slotRequestSeq || arrival.instance.slotRequest === arrival.place)
    .sort((one, other) => one.order - other.order);
  for (const instance of requests.relent) setLoans(tables, instance);
  const instances = requests.requeued.map(({ row }) => row.key);
  const tasks = requests.hasReleasedTasks ? changes.releasedTasks : [];
  const places = instances.length + tasks.length > 0 ? yield* read(tables.places(instances, tasks)) : [];
  const used = new Set(requests.byQueue.keys());
  for (const { place } of arrivals) used.add(place.queue);
  for (const { queue } of places) used.add(queue);
  if (used.size === 0) return;

  const names = [...used].sort();
  const works = names.map(
    (name): Work => ({
      name,
      request: requests.byQueue.get(name) ?? new QueueRequest(),
      arrivals: arrivals.filter(({ place }) => place.queue === name),
      places: places.filter(({ queue }) => queue === name),
      dismissed: changes.dismiss,
    }),
  );
  for (const work of works) tables.expectRecords?.(work.name, [...new Set(recordsNamed(work))]);
  const { now, queues } = yield* read(tables.lock(names));
  requests.now = timers.now(now);
  for (const work of works) {
    const status = queues.find(({ name }) => name === work.name);
    yield* changeQueue(new LockedQueue(tables, work.name, status, requests.now), work);
  }
}

/** For all of its tasks in each queue, and then for those of each key that has a lender. */
function setLoans(tables: QueueTables, instance: Instance): void {
  const lenders = lendersBelow(instance) ?? [];
  const places = lenders.map((lender) => placeOf({ ...lender, priority: 0 }, lenders));
  for (const queue of new Set(places.map((place) => place.queue))) {
    const { loan } = placeOf({ name: queue, key: '', priority: 0 }, lenders);
    tables.setLoan(instance.row.key, { queue, key: null, loan });
  }
  for (const place of places) tables.setLoan(instance.row.key, place);
}

function* changeQueue(queue: LockedQueue, work: Work): Steps {
  const { state } = queue;
  const { request } = work;
  const due = yield* dueRecords(queue);
  yield* queue.load([...due, ...recordsNeeded(queue, work)]);
  const claims = request.claims.filter((claim) => !work.dismissed.includes(claim.worker) && !isOutdated(queue, claim));
  for (const claim of request.claims) claim.result = undefined;

  yield* free(queue, work, claims);
  changeWorkers(queue, work, claims);
  if (request.isPaused === !state.isPaused) state.by = request.by;
  state.isPaused = request.isPaused ?? state.isPaused;
  forgetOldStarts(state.settings, state, queue.now);
  for (const line of due.flatMap((id) => queue.lines.get(id) ?? [])) {
    queue.woken.add(line.id);
    if (line.lenders) line.state.isOpen = true;
    else if (line.state.parked.length > 0) yield* reopen(queue, line.state);
  }
  addToLanes(queue, work);
  for (const claim of claims) yield* admit(queue, claim);
  if (request.unserved.length > 0) yield* dropEmptyLanes(queue, request.unserved);
  for (const { worker } of state.waitingLines === 0 ? claims : []) {
    const isIdle = Object.keys(holdingsOf(queue, worker)).length === 0;
    if (isIdle && state.workers[worker]?.settings === null) leave(queue, worker);
  }
  queue.write();
}

function* dueRecords({ tables, name, status, state, now }: LockedQueue): Steps<string[]> {
  const latest = latestWake(state, now);
  const isDue = (status?.firstWake ?? Number.NaN) <= now || (status?.lastWake ?? Number.NaN) > latest;
  return isDue ? yield* read(tables.dueRecords(name, now, latest, mostTidied)) : [];
}

/** As many as can be told beforehand, since each read may be a round trip. */
function* recordsNeeded({ state }: LockedQueue, work: Work): Generator<string> {
  yield* recordsNamed(work);
  for (const claim of work.request.claims) {
    const known = state.workers[claim.worker];
    if (!known?.settings || known.abilities !== claim.abilities.digest) yield recordId('abilities', claim.worker);
    for (const other of otherWorkers(state, claim)) yield recordId('abilities', other);
  }
  if (state.waitingLines > 0 && state.lastServed !== null) yield state.lastServed;
}

/** Those that can be told before the queue's row is read. */
function* recordsNamed({ request, arrivals, places, dismissed }: Work): Generator<string> {
  for (const { worker, freedSlots } of request.claims) {
    yield recordId('worker', worker);
    for (const slot of freedSlots) yield* recordsOfSlot(slot);
  }
  for (const worker of [...request.joining.map(({ worker }) => worker), ...dismissed]) yield* recordsOfWorker(worker);
  for (const instance of [...request.started, ...request.ended]) yield recordId('instance', instance);
  for (const { instance } of request.rekeyed) yield recordId('instance', instance);
  for (const { worker, slot, instance } of request.handedOver) {
    yield* [recordId('worker', worker), recordId('instance', instance), ...recordsOfSlot(slot)];
  }
  let last: string | undefined;
  for (const { key, loan } of arrivals.map(({ place }) => place).concat(places)) {
    if (key !== last) yield key;
    if (loan !== null) yield loan;
    last = key;
  }
}

function* free(queue: LockedQueue, { request, dismissed }: Work, claims: readonly Claim[]): Steps {
  for (const handover of request.handedOver) {
    const { worker, slot, isRated } = handover;
    const [held = 0, starting = 0] = holdingsOf(queue, worker)[slot] ?? [];
    changeHoldings(queue, worker, slot, -Math.min(held, 1), -Math.min(starting, Number(isRated)));
    if (held === 0) takeSlot(queue, slot);
    if (isRated && starting === 0) expectStarts(queue, slot, 1);
    yield* handOver(queue, handover);
  }
  for (const instance of [...request.started, ...request.ended]) yield* confirmHolder(queue, instance);
  for (const { instance, key } of request.rekeyed) yield* rekeyHolder(queue, instance, key);
  yield* queue.load([
    ...claims.flatMap(({ worker, holdings }) => recordsToFree(queue, worker, holdings)),
    ...dismissed.flatMap((worker) => recordsToFree(queue, worker, {})),
    ...request.ended.flatMap((instance) => queue.get('instance', instance)?.slot ?? []).flatMap(recordsOfSlot),
  ]);
  for (const claim of claims) if (yield* keepOnly(queue, claim.worker, claim.holdings)) noteClaim(queue, claim);
  for (const worker of dismissed) yield* keepOnly(queue, worker, {});
  for (const instance of request.ended) yield* endHolder(queue, instance);
}

function changeWorkers(queue: LockedQueue, work: Work, claims: readonly Claim[]): void {
  const { request, arrivals, places, dismissed } = work;
  const { state } = queue;
  for (const joining of request.joining) join(queue, joining);
  for (const { worker, abilities } of claims) {
    const known = state.workers[worker];
    if (known?.abilities === abilities.digest) continue;
    state.workers[worker] = { settings: known?.settings ?? null, abilities: abilities.digest };
    queue.set('abilities', worker, abilities);
  }
  for (const worker of dismissed) leave(queue, worker);
  for (const { instance } of arrivals) {
    if (!state.workflows.includes(instance.row.workflow)) state.workflows.push(instance.row.workflow);
  }
  for (const { workflow } of places) if (!state.workflows.includes(workflow)) state.workflows.push(workflow);
  if (request.joining.length + dismissed.length === 0 && !request.isRemoved) return;

  const settings = chooseSettings(queue, request.isRemoved);
  if (JSON.stringify(settings) === JSON.stringify(state.settings)) return;
  state.settings = settings;
  // Each line is opened or closed anew, some in each step.
  queue.tables.wakeRecords(queue.name);
}

function addToLanes(queue: LockedQueue, { arrivals, places }: Work): void {
  const { state, now: since } = queue;
  let hasNewKeys = false;
  const laneIn = (id: string, kind: TaskKind): Lane => {
    const line = queue.line(id);
    if (line.lanes.length === 0) {
      line.state.turn = queue.nextNumber();
      hasNewKeys = true;
    }
    if (line.lenders) line.state.isOpen = true;
    return line.laneOf(kind);
  };

  for (const place of places) {
    laneIn(place.key, place).expect(place.priority);
    if (place.loan !== null) laneIn(place.loan, place).expect(place.priority);
  }
  for (const { instance, seq, definition, activity, place, deadline, body, parsed, crashes, wasLeased } of arrivals) {
    const { row, isActive } = instance;
    const { key, loan, priority } = place;
    const task = {
      instance: row.key,
      seq,
      definition: isActive ? definition : null,
      activity,
      crashes: crashes ?? 0,
      wasLeased: wasLeased === true,
      position: queue.nextNumber(),
      since,
      deadline,
      worker: null,
      body,
      parsed,
      queue: queue.name,
      key,
      loan,
      priority,
    };
    queue.arrivals.set(keyOfTask(task), task);
    if (!isActive) continue;
    const kind = { workflow: row.workflow, definition, activity, crashes: task.crashes };
    laneIn(key, kind).add(task);
    if (loan !== null) laneIn(loan, kind).add(task);
  }
  // A key that has just come goes before the one that has just been served.
  const served = hasNewKeys && state.lastServed !== null ? queue.lines.get(state.lastServed) : undefined;
  if (served?.wasWaiting) served.state.turn = queue.nextNumber();
}

function* admit(queue: LockedQueue, claim: Claim): Steps {
  const { worker } = claim;
  if (queue.state.isPaused) {
    claim.result = { grants: [], spent: [...claim.room.keys()] };
    return;
  }
  const others = otherWorkers(queue.state, claim);
  yield* queue.load(others.map((other) => recordId('abilities', other)));
  const abilities = others.flatMap((other) => queue.get('abilities', other) ?? []);
  const admission = new Admission(queue, claim, abilities);
  yield* admission.run();

  const { admitted, isRated, spent } = admission;
  const stored = admitted.map(({ task }) => task).filter((task) => !queue.arrivals.has(keyOfTask(task)));
  const leased = stored.length > 0 ? yield* read(queue.tables.lease(worker, stored)) : [];
  const grants: Grant[] = [];
  let next = 0;
  for (const { task, kind, slot } of admitted) {
    const arrival = queue.arrivals.get(keyOfTask(task));
    const found = arrival ?? leased[next++];
    if (!found) {
      queue.leased.delete(keyOfTask(task));
      if (isRated) expectStarts(queue, slot, -1);
      yield* freeSlots(queue, slot, 1);
      continue;
    }
    if (arrival) arrival.worker = worker;
    changeHoldings(queue, worker, slot, 1, Number(isRated));
    const { instance, seq, deadline } = task;
    const { body, wasLeased } = found;
    grants.push({ instance, seq, kind, slot, isRated, body, wasLeased, deadline, parsed: arrival?.parsed });
  }
  if (grants.length > 0) noteClaim(queue, claim);
  claim.result = { grants, spent };
}

function* dropEmptyLanes(queue: LockedQueue, kinds: readonly TaskKind[]): Steps {
  const rows = (yield* read(queue.tables.lanes(queue.name, kinds, mostTidied))).flat();
  yield* queue.load(rows.map(({ record }) => record));
  const lanes = rows.map((kind) => {
    const { record } = kind;
    const line = queue.line(record);
    return { lane: line.laneOf(kind), kind, record, isLoan: line.lenders !== undefined, limit: 1 };
  });
  const found = yield* read(queue.tables.waiting(queue.name, lanes));
  for (const [index, { lane }] of lanes.entries()) lane.load(found[index] ?? [], 1);
}
