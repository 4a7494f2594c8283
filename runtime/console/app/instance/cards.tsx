import type { VNode } from 'preact';
import type { InstanceDetails, InstanceSummary } from '../../../client/engine.js';
import type { Waiting } from '../../../data/status.js';
import { api } from '../api.js';
import { formatCount } from '../format.js';
import { useLive } from '../loading.js';
import { type Glyph, Icon } from '../parts/icon.js';
import { JsonView } from '../parts/json.js';
import { Card } from '../parts/page.js';
import { StatusBadge } from '../parts/status.js';
import { Time } from '../parts/time.js';
import { links } from '../route.js';
import { isWork } from './marks.js';

const waits: Readonly<Record<Waiting['kind'], { icon: Glyph; noun: string }>> = {
  activity: { icon: 'bolt', noun: 'Activity' },
  event: { icon: 'letter', noun: 'Event' },
  timer: { icon: 'clock', noun: 'Timer' },
  held: { icon: 'warning', noun: 'A rescue of' },
  retry: { icon: 'loop', noun: 'Retry of' },
  child: { icon: 'child', noun: 'Child' },
  condition: { icon: 'hourglass', noun: 'Condition' },
  queue: { icon: 'hourglass', noun: 'Queue' },
  request: { icon: 'send', noun: 'Reply to' },
};

const mostChildren = 10;

export function WaitingCard({ waitingFor }: Pick<InstanceSummary, 'waitingFor'>): VNode {
  return (
    <Card title="Waiting for">
      <ul class="rows">
        {waitingFor.map(({ kind, step, name = step, key, until, progress, error }, index) => (
          <li key={index} data-mark={error ? 'failed' : isWork(kind) ? 'running' : 'waiting'}>
            <span class="bullet">
              <Icon name={waits[kind].icon} />
            </span>
            <div>
              {waits[kind].noun} <strong>{kind === 'child' ? <a href={links.instance(name)}>{name}</a> : name}</strong>
              {kind === 'queue' && step && <span class="muted"> at step {step}</span>}
              {key !== undefined && (kind !== 'held' || key !== name) && (
                <span class="muted">
                  {' '}
                  {kind === 'held' ? 'at step' : 'with key'} {key}
                </span>
              )}
              {error && (
                <p class="muted">
                  {error.name}: {error.message}
                </p>
              )}
              {until && (
                <p class="muted">
                  until <Time at={until} /> (<Time at={until} relative />)
                </p>
              )}
              {progress !== undefined && <JsonView value={progress} />}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function UnreadCard({ unread, total }: Pick<InstanceDetails, 'unread'> & { total: number }): VNode {
  const count = `${unread.length < total ? `the oldest ${unread.length} of ` : ''}${formatCount(total)}`;
  return (
    <Card title="Unread events" tools={<span class="muted">{count}</span>}>
      <ul class="rows">
        {unread.map(({ name, data, raisedAt }, index) => (
          <li key={index}>
            <span class="bullet">
              <Icon name="letter" />
            </span>
            <div>
              <strong>{name}</strong>{' '}
              <span class="muted">
                <Time at={raisedAt} relative />
              </span>
              {data !== null && <JsonView value={data} />}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function ChildrenCard({ id }: { id: string }): VNode | null {
  const { data } = useLive(() => api.instances({ parentId: id, limit: mostChildren }), [id]);
  if (!data?.instances.length) return null;
  return (
    <Card title="Children" tools={data.next && <a href={links.instances({ parent: id })}>Show all</a>}>
      <ul class="rows">
        {data.instances.map((child) => (
          <li key={child.id}>
            <div>
              <a href={links.instance(child.id)}>{child.id}</a> <span class="muted">{child.workflow}</span>
            </div>
            <StatusBadge status={child.status} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
