import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount } from '../format.js';

const mostShown = 10_000;
const tokens = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/;

/** A long value shows its start, and the rest on request. */
export function JsonView({ value }: { value: unknown }): VNode {
  const [whole, setWhole] = useState(false);
  const text = useMemo(() => JSON.stringify(value ?? null, null, 2), [value]);
  return (
    <div class="json">
      <pre>{whole ? text : highlight(text.slice(0, mostShown))}</pre>
      {!whole && text.length > mostShown && (
        <button type="button" class="small" onClick={() => setWhole(true)}>
          Show all {formatCount(text.length)} characters
        </button>
      )}
    </div>
  );
}

function highlight(text: string): (VNode | string)[] {
  return text.split(tokens).map((part, index) => {
    if (index % 2 === 0) return part;
    const kind = part.endsWith(':') ? 'name' : part.startsWith('"') ? 'string' : 'literal';
    return (
      <span key={index} class={kind}>
        {part}
      </span>
    );
  });
}
