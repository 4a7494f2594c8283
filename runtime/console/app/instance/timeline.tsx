import { Fragment, type VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { InstanceDescription } from '../../../client/engine.js';
import { causeLines } from '../../../data/causes.js';
import { api } from '../api.js';
import { formatClock, formatCount, formatDay, formatSpan, formatTime } from '../format.js';
import { useLoaded } from '../loading.js';
import { Icon } from '../parts/icon.js';
import { JsonView } from '../parts/json.js';
import { Card, Empty, PageLink, Problem } from '../parts/page.js';
import { links } from '../route.js';
import { type Entry, entriesOf, errorOf, isOpen, ongoingOf, queuedOf } from './entries.js';

const pageSize = 60;

interface Props {
  readonly instance: InstanceDescription;
  readonly length: number;
  /** The page starts after this event. Without it, the page is the latest and follows the instance. */
  readonly after: string | null;
}

export function Timeline({ instance, length, after: wanted }: Props): VNode {
  const latest = Math.max(length - pageSize, 0);
  const after = /^\d+$/.test(wanted ?? '') ? Math.min(Number(wanted), latest) : latest;
  const { data, error } = useLoaded(
    () => api.history(instance.id, after, pageSize),
    [after, length, instance.updatedAt],
  );
  const at = (start: number): string => links.amended({ after: start < latest ? Math.max(start, 0) : undefined });
  const range = `${formatCount(after + 1)}–${formatCount(Math.min(after + pageSize, length))} of `;
  const count = `${latest > 0 ? range : ''}${formatCount(length)} ${length === 1 ? 'event' : 'events'}`;
  const entries = useMemo(() => entriesOf(data?.events ?? []), [data]);
  const ongoing = ongoingOf(entries, instance.waitingFor);
  const queued = queuedOf(entries, instance.waitingFor);

  return (
    <Card title="Timeline" tools={<span class="muted">{count}</span>}>
      {latest > 0 && (
        <nav class="pager" aria-label="Pages of the timeline">
          <PageLink href={after > 0 && at(0)}>First</PageLink>
          <PageLink href={after > 0 && at(after - pageSize)}>Earlier</PageLink>
          <PageLink href={after < latest && at(after + pageSize)}>Later</PageLink>
          <PageLink href={after < latest && at(latest)}>Latest</PageLink>
        </nav>
      )}
      <Problem error={error} />
      {data?.events.length === 0 && <Empty>Nothing has happened yet.</Empty>}
      <ol class="timeline">
        {entries.map((entry, index) => {
          const day = formatDay(entry.event.at);
          const before = entries[index - 1];
          const why = after < latest ? 'no end on this page' : 'cut short';
          const unfinished = isOpen(entry) && (after < latest || !ongoing.has(entry)) ? why : undefined;
          return (
            <Fragment key={entry.event.seq}>
              {(!before || formatDay(before.event.at) !== day) && <li class="day">{day}</li>}
              <Line entry={queued.has(entry) ? { ...entry, mark: 'waiting' } : entry} unfinished={unfinished} />
            </Fragment>
          );
        })}
      </ol>
    </Card>
  );
}

function Line({ entry, unfinished }: { entry: Entry; unfinished: string | undefined }): VNode {
  const [open, setOpen] = useState(false);
  const { event, ending, icon, title } = entry;
  const error = errorOf(entry);
  const gist = useMemo(() => gistOf(entry), [entry]);
  const mark = unfinished ? 'cancelled' : entry.mark;
  const showsAttempt = typeof event.attempt === 'number' && (event.attempt > 1 || error);
  const outcome = ending ? formatSpan(event.at, ending.at) : (unfinished ?? (entry.lasts && mark));
  return (
    <li data-mark={mark}>
      <details onToggle={(toggle) => setOpen(toggle.currentTarget.open)}>
        <summary>
          <span class="bullet" title={mark}>
            <Icon name={icon} />
          </span>
          <span class="what">
            <strong>{title}</strong> {showsAttempt && <span class="tag">attempt {String(event.attempt)}</span>}
            {typeof event.by === 'string' && <span class="tag">by {event.by}</span>}
            {ending && mark === 'cancelled' && <span class="tag">cancelled</span>}
          </span>
          <span class="when">
            <span class="span">{outcome}</span>
            <time dateTime={event.at} title={event.at}>
              {formatClock(event.at)}
            </time>
          </span>
          <span class={error ? 'gist fault' : 'gist'}>{error ? `${error.name}: ${error.message}` : gist}</span>
        </summary>
        {open && <Particulars entry={entry} />}
      </details>
    </li>
  );
}

function gistOf({ event, ending }: Entry): string {
  if (typeof event.until === 'string') return `${event.step}, due ${formatTime(event.until)}`;
  if (typeof event.reason === 'string') return event.reason;
  const brief = (value: unknown): string => JSON.stringify(value ?? undefined)?.slice(0, 200) ?? '';
  const output = brief(ending?.output);
  return output ? `→ ${output}` : brief(event.output ?? event.input ?? event.data);
}

function Particulars({ entry }: { entry: Entry }): VNode {
  const { event, ending } = entry;
  const other = event.id ?? event.to;
  const { cause, ...error } = errorOf(entry) ?? {};
  const values = Object.entries({
    Input: event.input,
    Payload: event.data,
    'Started by': event.startedBy,
    'Before it began': event.earlyCalls,
    Output: ending?.output ?? event.output,
    Error: errorOf(entry) && error,
  }).filter(([, value]) => value !== undefined && value !== null);
  return (
    <dl class="particulars">
      <dt>Events</dt>
      <dd>{[event, ...(ending ? [ending] : [])].map(({ seq, type }) => `#${seq} ${type}`).join(', ')}</dd>
      {typeof event.key === 'string' && (
        <>
          <dt>Key</dt>
          <dd>{event.key}</dd>
        </>
      )}
      {typeof other === 'string' && (
        <>
          <dt>Instance</dt>
          <dd>
            <a href={links.instance(other)}>{other}</a>
          </dd>
        </>
      )}
      {values.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>
            <JsonView value={value} />
          </dd>
        </Fragment>
      ))}
      {cause && (
        <>
          <dt>Cause</dt>
          <dd>
            <pre class="stack">{causeLines(cause).join('\n')}</pre>
          </dd>
        </>
      )}
    </dl>
  );
}
