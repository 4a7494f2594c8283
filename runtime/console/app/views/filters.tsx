import type { VNode } from 'preact';
import { statuses } from '../../../data/status.js';
import { api } from '../api.js';
import { fromLocalInput, toLocalInput } from '../format.js';
import { useLoaded } from '../loading.js';
import { links, type Query, replace } from '../route.js';

export function Filters({ query }: { query: URLSearchParams }): VNode {
  const workflows = useLoaded(api.workflows, []).data ?? [];
  const workflow = query.get('workflow') ?? '';
  const names = [...new Set([...workflows.map(({ name }) => name), workflow])].filter(Boolean).sort();
  const chosen = query.get('status')?.split(',') ?? [];
  const parent = query.get('parent');

  const change = (changes: Query): void => replace(links.amended({ ...changes, cursor: undefined }));
  const toggle = (toggled: string): void =>
    change({ status: statuses.filter((status) => chosen.includes(status) !== (status === toggled)).join(',') });

  return (
    <search class="filters">
      <label>
        Workflow
        <select value={workflow} onChange={(event) => change({ workflow: event.currentTarget.value })}>
          <option value="">All</option>
          {names.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <label>
        Id starts with
        <input value={query.get('id') ?? ''} onInput={(event) => change({ id: event.currentTarget.value })} />
      </label>
      <TimeFilter label="Created after" time={query.get('after')} onChange={(after) => change({ after })} />
      <TimeFilter label="Created before" time={query.get('before')} onChange={(before) => change({ before })} />
      <div class="chips">
        {statuses.map((status) => (
          <button
            key={status}
            type="button"
            class="status"
            data-status={status}
            aria-pressed={chosen.includes(status)}
            onClick={() => toggle(status)}
          >
            {status}
          </button>
        ))}
        {parent && (
          <span class="muted">
            Children of <a href={links.instance(parent)}>{parent}</a>
          </span>
        )}
        {isFiltered(query) && <a href={links.instances()}>Clear the filters</a>}
      </div>
    </search>
  );
}

export function isFiltered(query: URLSearchParams): boolean {
  return [...query.keys()].some((name) => name !== 'cursor');
}

interface TimeFilterProps {
  readonly label: string;
  readonly time: string | null;
  readonly onChange: (time: string | undefined) => void;
}

function TimeFilter({ label, time, onChange }: TimeFilterProps): VNode {
  // Writing to the input while it is being typed in would wipe a date that is half there.
  const show = (input: HTMLInputElement | null): void => {
    if (input && input !== document.activeElement) input.value = toLocalInput(time ?? '').slice(0, 16);
  };
  return (
    <label>
      {label}
      <input
        ref={show}
        type="datetime-local"
        max="9999-12-31T23:59"
        onChange={(event) => onChange(fromLocalInput(event.currentTarget.value))}
      />
    </label>
  );
}
