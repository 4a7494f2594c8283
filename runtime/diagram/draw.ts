import type { DiagramNode } from '../data/diagram.js';
import { iconSize, type Line, noteIconSize } from './face.js';
import type { Box, Layout, Point, Route } from './geometry.js';
import { type IconName, icons } from './icons.js';
import { looks } from './kinds.js';

/** An SVG element as data, which becomes text in a file and nodes in a page. A string is always text. */
export interface Shape {
  readonly tag: string;
  readonly attributes: Readonly<Record<string, string | number | undefined>>;
  readonly children: readonly (Shape | string)[];
}

/** What has become of a step in one instance. */
export type Mark = 'done' | 'running' | 'waiting' | 'failed' | 'undone' | 'cancelled';

export const markIcons: Readonly<Record<Mark, IconName>> = {
  done: 'check',
  running: 'play',
  waiting: 'hourglass',
  failed: 'cross',
  undone: 'undo',
  cancelled: 'stop',
};

type Marks = ReadonlyMap<string, Mark>;

const margin = 16;
const arrowLength = 6;

export function shape(tag: string, attributes: Shape['attributes'], ...children: Shape['children']): Shape {
  return { tag, attributes, children };
}

/** With `marks`, the drawing shows an instance, and the steps that have no mark recede. */
export function draw(layout: Layout, name: string, marks?: Marks): Shape {
  const width = Math.ceil(layout.width) + 2 * margin;
  const height = Math.ceil(layout.height) + 2 * margin;
  return shape(
    'svg',
    {
      xmlns: 'http://www.w3.org/2000/svg',
      class: marks ? 'diagram marked' : 'diagram',
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      role: 'graphics-document',
      'aria-label': `Diagram of ${name}`,
    },
    shape('rect', { class: 'paper', width, height }),
    drawGraph({ ...layout, x: margin, y: margin }, marks),
  );
}

function drawGraph(layout: Layout & Point, marks: Marks | undefined): Shape {
  const dots = new Set(layout.boxes.filter(({ node }) => node.kind === 'join').map(({ node }) => node.id));
  const hasArrow = ({ edge }: Route): boolean => edge.kind === 'repeat' || !dots.has(edge.to);
  return {
    tag: 'g',
    attributes: { transform: translation(layout) },
    children: [
      // Where edges merge, the ordinary one is on top.
      ...layout.routes.toReversed().map((route) => drawRoute(route, hasArrow(route))),
      ...layout.boxes.map((box) => drawBox(box, marks)),
    ],
  };
}

function drawBox(box: Box, marks: Marks | undefined): Shape {
  const { node, face, inside } = box;
  const look = looks[node.kind];
  if (look.shape === 'dot') {
    return shape('circle', { class: 'dot', cx: box.x + box.spine, cy: box.y + box.spine, r: box.spine });
  }
  const mark = marks?.get(node.id);
  const top = look.shape === 'decision' || look.shape === 'terminal' ? (face.height - iconSize) / 2 : 0;
  const tile = { x: face.inset, y: top || Math.min(10, (face.height - iconSize) / 2) };
  const own = shape(
    'g',
    { class: `node ${look.shape} ${look.family}`, 'data-id': node.id, 'data-kind': node.kind, 'data-mark': mark },
    shape('title', {}, titleOf(node, mark)),
    drawOutline(box),
    shape('rect', {
      class: 'tile',
      ...tile,
      width: iconSize,
      height: iconSize,
      rx: look.shape === 'terminal' ? 12 : 6,
    }),
    drawIcon(look.icon, 'emblem', { x: tile.x + 4, y: tile.y + 4 }, 16),
    ...face.lines.flatMap(drawLine),
    ...(mark ? [drawBadge(mark, box)] : []),
  );
  return shape('g', { transform: translation(box) }, own, ...(inside ? [drawGraph(inside, marks)] : []));
}

function titleOf(node: DiagramNode, mark: Mark | undefined): string {
  const heading = [looks[node.kind].caption, node.label, mark && `(${mark})`].filter(Boolean).join(' ');
  const stage = node.stage && `stage: ${node.stage}`;
  return [heading, node.description, node.detail, stage, node.queue, node.transaction, node.retry, node.timeout]
    .filter(Boolean)
    .join('\n');
}

function drawOutline({ node, width, height }: Box): Shape {
  const form = looks[node.kind].shape;
  if (form === 'decision') {
    const d = `M14 0H${width - 14}L${width} ${height / 2}L${width - 14} ${height}H14L0 ${height / 2}z`;
    return shape('path', { class: 'outline', d });
  }
  return shape('rect', { class: 'outline', width, height, rx: form === 'terminal' ? Math.min(height / 2, 23) : 9 });
}

function drawLine({ role, text, x, baseline, icon }: Line): Shape[] {
  const words = shape('text', { class: role, x, y: baseline }, text);
  const corner = { x: x - noteIconSize - 4, y: baseline - noteIconSize + 1.5 };
  return icon ? [drawIcon(icon, role, corner, noteIconSize), words] : [words];
}

function drawBadge(mark: Mark, { width }: Box): Shape {
  return shape(
    'g',
    { class: 'badge', transform: translation({ x: width - 14, y: 1 }) },
    shape('circle', { r: 9 }),
    drawIcon(markIcons[mark], 'sign', { x: -5.5, y: -5.5 }, 11),
  );
}

function drawIcon(name: IconName, role: string, corner: Point, size: number): Shape {
  const transform = `${translation(corner)} scale(${size / 16})`;
  return shape('path', { class: `glyph ${role}`, d: icons[name], transform });
}

function drawRoute({ edge, points, label }: Route, hasArrow: boolean): Shape {
  const parts = [shape('path', { class: 'line', d: roundedPath(points) })];
  const [before, tip] = points.slice(-2);
  if (hasArrow && before && tip) {
    const transform = `${translation(tip)}${before.y === tip.y ? ' rotate(-90)' : ''}`;
    parts.push(shape('path', { class: 'arrow', d: `M0 0l-4 -${arrowLength}h8z`, transform }));
  }
  if (label) {
    const { text, ...area } = label;
    parts.push(
      shape('rect', { class: 'plate', ...area, rx: area.height / 2 }),
      shape('text', { x: area.x + area.width / 2, y: area.y + 13 }, shape('title', {}, edge.label ?? ''), text),
    );
  }
  return shape('g', { class: `edge ${edge.kind ?? 'flow'}` }, ...parts);
}

function roundedPath(points: readonly Point[]): string {
  const commands = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before) return `M${pair(point)}`;
    if (!after) return `L${pair(point)}`;
    return `L${pair(towards(point, before))}Q${pair(point)} ${pair(towards(point, after))}`;
  });
  return commands.join('');
}

/** Where the rounding of a corner meets the line to `other`. */
function towards(corner: Point, other: Point): Point {
  const step = (distance: number): number => Math.sign(distance) * Math.min(6, Math.abs(distance) / 2);
  return { x: corner.x + step(other.x - corner.x), y: corner.y + step(other.y - corner.y) };
}

function pair({ x, y }: Point): string {
  return `${Number(x.toFixed(1))} ${Number(y.toFixed(1))}`;
}

function translation(point: Point): string {
  return `translate(${pair(point)})`;
}
