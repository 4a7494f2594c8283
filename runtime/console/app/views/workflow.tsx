import type { VNode } from 'preact';
import { api } from '../api.js';
import { useLive, useLoaded } from '../loading.js';
import { DiagramCard } from '../parts/diagram.js';
import { Icon } from '../parts/icon.js';
import { Empty, Page, Problem } from '../parts/page.js';
import { StatusTiles } from '../parts/status.js';
import { links } from '../route.js';

export function WorkflowView({ name, query }: { name: string; query: URLSearchParams }): VNode {
  const { data: workflow, error } = useLoaded(() => api.workflow(name), [name]);
  const counts = useLive(api.counts, []).data?.filter((count) => count.workflow === name);
  const wanted = query.get('version') ?? String(workflow?.versions[0].version);
  const shown = workflow?.versions.find(({ version }) => String(version) === wanted);

  const versions = (
    <nav class="segments" aria-label="Versions">
      {workflow?.versions.map(({ version }) => (
        <a key={version} href={links.workflow(name, { version })} aria-current={version === shown?.version}>
          v{version}
        </a>
      ))}
    </nav>
  );
  const tools = (
    <>
      <a class="button" href={links.instances({ workflow: name })}>
        All instances
      </a>
      <a class="button primary" href={links.start(name)}>
        <Icon name="play" /> Start
      </a>
    </>
  );
  return (
    <Page
      title={name}
      trail={[['Workflows', links.workflows]]}
      badge={workflow && versions}
      subtitle={shown?.description}
      tools={workflow && tools}
    >
      <Problem error={error} />
      {workflow && counts && <StatusTiles counts={counts} workflow={name} />}
      {shown && <DiagramCard diagram={shown.diagram} name={name} />}
      {workflow && !shown && <Empty>This build has no version {wanted}.</Empty>}
    </Page>
  );
}
