import type { Registry } from 'prom-client';
import type { Engine, ExpiredEvents, InstanceCount, QueueDescription } from '../client/engine.js';
import { NotSupported } from '../client/not-supported.js';
import { createQueueClient } from '../client/queues.js';
import type { Contract, QueueDeclaration } from '../data/declarations.js';
import { statuses } from '../data/status.js';

type Family = { name: string; help: string; labelNames: string[]; registers: Registry[] };

export const metricsType = 'text/plain; version=0.0.4; charset=utf-8';

const queueGauges: readonly (readonly [name: string, help: string, read: (queue: QueueDescription) => number])[] = [
  ['wfc_queue_running', 'Slots of the queue that are in use.', ({ running }) => running],
  ['wfc_queue_waiting', 'Attempts and instances that wait in the queue.', ({ waiting }) => waiting],
  ['wfc_queue_oldest_wait_seconds', 'How long the oldest has waited.', ({ oldestWait }) => (oldestWait ?? 0) / 1000],
  ['wfc_queue_paused', '1 while the queue is paused.', ({ paused }) => Number(paused)],
];

export function readQueues(engine: Engine, declared?: readonly QueueDeclaration[]): Promise<QueueDescription[]> {
  return orNone(createQueueClient(engine, declared).list());
}

/** Each keyed event of the build reads 0 until one expires, so that the first shows as an increase. */
export async function readExpired(engine: Engine, contracts: readonly Contract[]): Promise<ExpiredEvents[]> {
  const declared = contracts
    .flat()
    .flatMap(({ name: workflow, events }) =>
      events.filter(({ isKeyed }) => isKeyed).map(({ name: event }) => ({ workflow, event, count: 0 })),
    );
  return [...declared, ...(await orNone(engine.expiredEvents()))];
}

/** An engine that lacks one call still has its other metrics. */
async function orNone<Item>(items: Promise<Item[]>): Promise<Item[]> {
  try {
    return await items;
  } catch (error) {
    if (error instanceof NotSupported) return [];
    throw error;
  }
}

/** In Prometheus's text format. `responses` counts this process's answers by their status. */
export async function formatMetrics(
  workflows: readonly string[],
  counts: readonly InstanceCount[],
  responses: ReadonlyMap<number, number>,
  queues: readonly QueueDescription[] = [],
  expired: readonly ExpiredEvents[] = [],
): Promise<string> {
  const { Counter, Gauge, Registry } = await import('prom-client');
  // The global registry belongs to the service that holds the handler.
  const registry = new Registry();
  const family = (name: string, help: string, ...labelNames: string[]): Family => ({
    name,
    help,
    labelNames,
    registers: [registry],
  });

  const instances = new Gauge(family('wfc_instances', 'Instances in the database.', 'workflow', 'status'));
  // A status with no instance reads 0, so that its series does not come and go.
  for (const workflow of new Set([...workflows, ...counts.map(({ workflow }) => workflow)])) {
    for (const status of statuses) instances.set({ workflow, status }, 0);
  }
  for (const { workflow, status, count } of counts) instances.inc({ workflow, status }, count);

  for (const [name, help, read] of queues.length > 0 ? queueGauges : []) {
    const gauge = new Gauge(family(name, help, 'queue'));
    for (const queue of queues) gauge.set({ queue: queue.name }, read(queue));
  }

  if (expired.length > 0) {
    const help = 'Published events that expired unread.';
    const counter = new Counter(family('wfc_published_events_expired_total', help, 'workflow', 'event'));
    for (const { workflow, event, count } of expired) counter.inc({ workflow, event }, count);
  }

  const answered = new Counter(
    family('wfc_http_responses_total', 'Responses of the API and of the Dapr routes.', 'code'),
  );
  for (const [code, count] of responses) answered.inc({ code }, count);

  const { user, system } = process.cpuUsage();
  new Counter(family('process_cpu_seconds_total', 'User and system CPU time.')).inc((user + system) / 1e6);
  new Gauge(family('process_resident_memory_bytes', 'Resident memory.')).set(process.memoryUsage.rss());
  new Gauge(family('process_start_time_seconds', 'When the process started.')).set(performance.timeOrigin / 1000);
  return await registry.metrics();
}
