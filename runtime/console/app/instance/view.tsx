import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { InstanceDescription, InstanceDetails } from '../../../client/engine.js';
import { api, Refusal } from '../api.js';
import { useLive, useLoaded } from '../loading.js';
import { DiagramCard } from '../parts/diagram.js';
import { Icon } from '../parts/icon.js';
import { Card, Empty, Page, Problem } from '../parts/page.js';
import { StatusBadge } from '../parts/status.js';
import { links } from '../route.js';
import { Actions } from './actions.js';
import { ChildrenCard, UnreadCard } from './cards.js';
import { marksOf } from './marks.js';
import { openRaiseDialog, RaiseDialog } from './raise.js';
import { Summary } from './summary.js';
import { Timeline } from './timeline.js';

export function InstanceView({ id, query }: { id: string; query: URLSearchParams }): VNode {
  // Some engines can describe an instance, but have no history to show.
  const { data, error } = useLive(() => Promise.all([api.describe(id), api.details(id).catch(keepRefusal)]), [id]);
  if (data) return <Instance instance={data[0]} details={data[1]} query={query} error={error} />;
  return (
    <Page title={id} trail={[['Instances', links.instances()]]}>
      <Problem error={error} />
    </Page>
  );
}

function keepRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}

interface Props {
  readonly instance: InstanceDescription;
  readonly details: InstanceDetails | Refusal;
  readonly query: URLSearchParams;
  readonly error: Error | undefined;
}

function Instance({ instance, details, query, error }: Props): VNode {
  const { id, workflow, status, waitingFor } = instance;
  const [refusal, setRefusal] = useState<Error>();
  const definition = useLoaded(() => api.workflow(workflow), [workflow, instance.version]);
  // Until its first turn an instance has no version, and will most likely get the newest.
  const version = definition.data?.versions.find((each) => each.version === (instance.version ?? each.version));

  const events = instance.actions.includes('raise') ? (version?.events ?? []) : [];
  const awaited = events.find(({ name }) => waitingFor.some((wait) => wait.kind === 'event' && wait.name === name));
  const raising = query.get('raise');
  const tools = (
    <>
      {events.length > 0 && (
        <button
          type="button"
          class={awaited && 'primary'}
          onClick={() => openRaiseDialog((awaited ?? events[0])?.name)}
        >
          <Icon name="letter" /> Raise an event
        </button>
      )}
      <Actions instance={instance} onError={setRefusal} />
    </>
  );

  return (
    <Page
      title={id}
      trail={[
        ['Instances', links.instances()],
        [workflow, links.instances({ workflow })],
      ]}
      badge={
        <span role="status" aria-label="Status">
          <StatusBadge status={status} />
        </span>
      }
      tools={tools}
    >
      <Problem error={refusal ?? error} />
      <Summary instance={instance} />
      <div class="columns">
        <div>
          {version && (
            <DiagramCard
              diagram={version.diagram}
              name={workflow}
              marks={details instanceof Refusal ? undefined : marksOf(version.diagram, instance, details.progress)}
            />
          )}
          {!version && (definition.data ?? definition.error) && (
            <Card title="Diagram">
              <Empty>This build does not hold the instance's version of {workflow}.</Empty>
            </Card>
          )}
        </div>
        <div>
          {'unread' in details && details.unread.length > 0 && (
            <UnreadCard unread={details.unread} total={instance.unreadEvents} />
          )}
          <ChildrenCard id={id} />
          {details instanceof Refusal ? (
            <Card title="Timeline">
              <Empty>{details.message}</Empty>
            </Card>
          ) : (
            <Timeline instance={instance} length={details.historyLength} after={query.get('after')} />
          )}
        </div>
      </div>
      {version && raising && <RaiseDialog id={id} version={version} name={raising} />}
    </Page>
  );
}
