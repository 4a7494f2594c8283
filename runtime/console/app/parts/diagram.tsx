import { h, type VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Diagram } from '../../../data/diagram.js';
import { draw, type Mark, markIcons, type Shape } from '../../../diagram/draw.js';
import { layOut } from '../../../diagram/layout.js';
import { Icon } from './icon.js';
import { Card } from './page.js';

interface Props {
  readonly diagram: Diagram;
  readonly name: string;
  readonly marks?: ReadonlyMap<string, Mark>;
}

export function DiagramCard({ diagram, name, marks }: Props): VNode {
  const [fitted, setFitted] = useState(true);
  const layout = useMemo(() => layOut(diagram), [diagram]);
  const drawing = useMemo(() => toNode(draw(layout, name, marks)), [layout, JSON.stringify([...(marks ?? [])])]);
  const canvas = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(Number.POSITIVE_INFINITY);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setRoom(entry.contentRect.width));
    if (canvas.current) observer.observe(canvas.current);
    return () => observer.disconnect();
  }, []);
  const zoom = layout.width > room && (
    <button type="button" class="small" onClick={() => setFitted(!fitted)}>
      {fitted ? 'Actual size' : 'Fit'}
    </button>
  );
  return (
    <Card title="Diagram" tools={zoom}>
      {marks && (
        <ul class="legend" aria-label="Legend">
          {Object.entries(markIcons).map(([mark, icon]) => (
            <li key={mark} data-mark={mark}>
              <Icon name={icon} /> {mark}
            </li>
          ))}
        </ul>
      )}
      <div ref={canvas} class={fitted ? 'canvas fitted' : 'canvas'} style={{ '--width': `${layout.width}px` }}>
        {drawing}
      </div>
    </Card>
  );
}

function toNode(part: Shape | string): VNode | string {
  return typeof part === 'string' ? part : (h(part.tag, part.attributes, part.children.map(toNode)) as VNode);
}
