import type { InstanceCount } from '../client/engine.js';
import { statuses } from '../data/status.js';

export const metricsType = 'text/plain; version=0.0.4; charset=utf-8';

type Sample = readonly [labels: Readonly<Record<string, string | number>>, value: number];

/** In Prometheus's text format. `responses` counts this process's answers by their status. */
export function formatMetrics(
  workflows: readonly string[],
  counts: readonly InstanceCount[],
  responses: ReadonlyMap<number, number>,
): string {
  const { user, system } = process.cpuUsage();
  const answered = [...responses].map(([code, count]): Sample => [{ code }, count]);
  return [
    family('wfc_instances', 'gauge', 'Instances in the database.', instanceSamples(workflows, counts)),
    family('wfc_http_responses_total', 'counter', 'Responses of the API and of the Dapr routes.', answered),
    family('process_cpu_seconds_total', 'counter', 'User and system CPU time.', [[{}, (user + system) / 1e6]]),
    family('process_resident_memory_bytes', 'gauge', 'Resident memory.', [[{}, process.memoryUsage.rss()]]),
    family('process_start_time_seconds', 'gauge', 'When the process started.', [[{}, performance.timeOrigin / 1000]]),
  ].join('');
}

/** A status with no instance reads 0, so that its series does not come and go. */
function instanceSamples(workflows: readonly string[], counts: readonly InstanceCount[]): Sample[] {
  const totals = new Map<string, number>();
  for (const { workflow, status, count } of counts) {
    totals.set(`${status} ${workflow}`, (totals.get(`${status} ${workflow}`) ?? 0) + count);
  }
  const names = new Set([...workflows, ...counts.map(({ workflow }) => workflow)]);
  return [...names].flatMap((workflow) =>
    statuses.map((status): Sample => [{ workflow, status }, totals.get(`${status} ${workflow}`) ?? 0]),
  );
}

function family(name: string, type: string, help: string, samples: readonly Sample[]): string {
  const lines = samples.map(([labels, value]) => {
    // The values are identifiers and numbers, which JSON quotes as Prometheus does.
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${JSON.stringify(String(text))}`);
    return `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
}
