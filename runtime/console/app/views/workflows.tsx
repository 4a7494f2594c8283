import type { VNode } from 'preact';
import type { InstanceCount } from '../../../client/engine.js';
import { statuses } from '../../../data/status.js';
import { api, type WorkflowSummary } from '../api.js';
import { formatCount } from '../format.js';
import { useLive, useLoaded } from '../loading.js';
import { Icon } from '../parts/icon.js';
import { Empty, Page, Problem } from '../parts/page.js';
import { StatusTiles, totalOf } from '../parts/status.js';
import { links } from '../route.js';

export function WorkflowsView(): VNode {
  const workflows = useLoaded(api.workflows, []);
  const counts = useLive(api.counts, []);

  const built = new Map(workflows.data?.map((workflow) => [workflow.name, workflow]));
  const rows = new Map([...built.keys()].sort().map((name): [string, InstanceCount[]] => [name, []]));
  // The store may hold instances of workflows that this build does not know.
  for (const count of counts.data ?? []) rows.set(count.workflow, [...(rows.get(count.workflow) ?? []), count]);

  return (
    <Page title="Workflows">
      <Problem error={workflows.error ?? counts.error} />
      {counts.data && <StatusTiles counts={counts.data} />}
      {workflows.data && (
        <div class="card">
          {rows.size === 0 && <Empty>This build has no workflows.</Empty>}
          <ul class="workflows">
            {Array.from(rows, ([name, own]) => (
              <WorkflowRow key={name} name={name} workflow={built.get(name)} counts={counts.data && own} />
            ))}
          </ul>
        </div>
      )}
    </Page>
  );
}

interface RowProps {
  readonly name: string;
  readonly workflow: WorkflowSummary | undefined;
  readonly counts: readonly InstanceCount[] | undefined;
}

function WorkflowRow({ name, workflow, counts }: RowProps): VNode {
  const totals = statuses.map((status) => ({ status, total: totalOf(counts ?? [], status) }));
  const present = totals.filter(({ total }) => total > 0);
  return (
    <li>
      <div>
        <a class="name" href={workflow ? links.workflow(name) : links.instances({ workflow: name })}>
          {name}
        </a>{' '}
        <span class="tag">{workflow ? `v${workflow.versions[0]}` : 'not in this build'}</span>
        {workflow?.description && <p class="muted">{workflow.description}</p>}
      </div>
      <div class="tally">
        {present.map(({ status, total }) => (
          <a key={status} class="status" data-status={status} href={links.instances({ workflow: name, status })}>
            {formatCount(total)} {status}
          </a>
        ))}
        {counts && present.length === 0 && <span class="muted">No instances</span>}
      </div>
      {workflow && (
        <a class="button small" href={links.start(name)} aria-label={`Start ${name}`}>
          <Icon name="play" /> Start
        </a>
      )}
    </li>
  );
}
