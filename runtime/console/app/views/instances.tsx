import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { InstanceSummary } from '../../../client/engine.js';
import { api } from '../api.js';
import { useLive } from '../loading.js';
import { Icon } from '../parts/icon.js';
import { Empty, Page, PageLink, Problem } from '../parts/page.js';
import { StatusBadge } from '../parts/status.js';
import { Time } from '../parts/time.js';
import { links } from '../route.js';
import { Filters, isFiltered } from './filters.js';

const pageSize = 50;

export function InstancesView({ query }: { query: URLSearchParams }): VNode {
  const workflow = query.get('workflow');
  const cursor = query.get('cursor') ?? '';
  // A cursor leads only onward, so the way back is remembered.
  const pageBefore = useRef(new Map<string, string>()).current;
  const { data, error } = useLive(async () => {
    const page = await api.instances({
      workflow,
      status: query.get('status'),
      idPrefix: query.get('id'),
      parentId: query.get('parent'),
      createdAfter: query.get('after'),
      createdBefore: query.get('before'),
      cursor,
      limit: pageSize,
    });
    if (page.next) pageBefore.set(page.next, cursor);
    return page;
  }, [query.toString()]);

  const start = workflow && (
    <a class="button primary" href={links.start(workflow)}>
      <Icon name="play" /> Start
    </a>
  );
  return (
    <Page title="Instances" tools={start}>
      <Filters query={query} />
      <Problem error={error} />
      {data && (
        <div class="card">
          {data.instances.length > 0 ? (
            <InstanceTable instances={data.instances} />
          ) : (
            <Empty>{isFiltered(query) ? 'No instance fits these filters.' : 'No instance has been started.'}</Empty>
          )}
          {(cursor || data.next) && (
            <nav class="pager" aria-label="Pages">
              <PageLink href={cursor && links.amended({ cursor: undefined })}>Newest</PageLink>
              <PageLink href={pageBefore.has(cursor) && links.amended({ cursor: pageBefore.get(cursor) })}>
                Newer
              </PageLink>
              <PageLink href={data.next && links.amended({ cursor: data.next })}>Older</PageLink>
            </nav>
          )}
        </div>
      )}
    </Page>
  );
}

function InstanceTable({ instances }: { instances: readonly InstanceSummary[] }): VNode {
  return (
    <table class="instances">
      <thead>
        <tr>
          <th scope="col">Id</th>
          <th scope="col">Status</th>
          <th scope="col">Workflow</th>
          <th scope="col">Stage or error</th>
          <th scope="col">Created</th>
          <th scope="col">Updated</th>
        </tr>
      </thead>
      <tbody>
        {instances.map(({ id, status, workflow, version, stage, error, createdAt, updatedAt }) => {
          const isAtFault = error && (status === 'Failed' || status === 'Held' || status === 'Stalled');
          const note = isAtFault ? `${error.name}: ${error.message}` : stage;
          return (
            <tr key={id}>
              <td>
                <a href={links.instance(id)} title={id}>
                  {id}
                </a>
              </td>
              <td>
                <StatusBadge status={status} />
              </td>
              <td>
                {workflow} {version !== null && <span class="tag">v{version}</span>}
              </td>
              <td class={isAtFault ? 'fault' : ''} title={note ?? undefined}>
                {note}
              </td>
              <td class="muted">
                <Time at={createdAt} />
              </td>
              <td class="muted">
                <Time at={updatedAt} relative />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
