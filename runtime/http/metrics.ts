import type { Registry } from 'prom-client';
import type { Engine, InstanceCount, QueueDescription } from '../client/engine.js';
import { NotSupported } from '../client/not-supported.js';
import { createQueueClient } from '../client/queues.js';
import type { QueueDeclaration } from '../data/declarations.js';
import { statuses } from '../data/status.js';

type Family = { name: string; help: string; labelNames: string[]; registers: Registry[] };

export const metricsType = 'text/plain; version=0.0.4; charset=utf-8';

const queueGauges: readonly (readonly [name: string, help: string, read: (queue: QueueDescription) => number])[] = [
  ['wfc_queue_running', 'Slots of the queue that are in use.', ({ running }) => running],
  ['wfc_queue_waiting', 'Attempts and instances that wait in the queue.', ({ waiting }) => waiting],
  ['wfc_queue_oldest_wait_seconds', 'How long the oldest has waited.', ({ oldestWait }) => (oldestWait ?? 0) / 1000],
  ['wfc_queue_paused', '1 while the queue is paused.', ({ paused }) => Number(paused)],
];

/** An engine that has no queues still has its other metrics. */
export async function readQueues(engine: Engine, declared?: readonly QueueDeclaration[]): Promise<QueueDescription[]> {
  try {
    return await createQueueClient(engine, declared).list();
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
