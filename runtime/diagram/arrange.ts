import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import type { DiagramEdge } from '../data/diagram.js';
import { fontSizes } from './face.js';
import { type Box, boundsOf, moved, movedRoute, type Point, type Route } from './geometry.js';
import { Rows, rowGap } from './rows.js';
import { widthOf, wrap } from './text.js';

/** A box at the origin with its asides, which move as one. */
export interface Unit {
  readonly box: Box;
  readonly asides: readonly Box[];
  readonly routes: readonly Route[];
}

export interface Arrangement {
  readonly boxes: Box[];
  readonly routes: Route[];
}

const widestLabel = 190;
const labelHeight = 18;

/** Has dagre place the units of one graph from top to bottom, and routes the edges between them. */
export function arrange(
  units: readonly Unit[],
  edges: readonly DiagramEdge[],
  { lastIsLowest }: { lastIsLowest: boolean },
): Arrangement {
  const areLanes = units[0]?.box.node.kind === 'branch';
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ align: 'UL', nodesep: areLanes ? 12 : 32, edgesep: 24, ranksep: 2 * rowGap });

  // Dagre keeps its nodes in plain objects, where an author's id such as `__proto__` would not do.
  const names = new Map(units.map(({ box }, index) => [box.node.id, `n${index}`]));
  const nameOf = (id: string): string => names.get(id) ?? '';
  const nodes = units.map((unit) => {
    const { width, height } = boundsOf([unit.box, ...unit.asides]);
    // Dagre lines up centres, so a unit is padded until its spine is its centre.
    const place: NodeLabel = { width: 2 * Math.max(unit.box.spine, width - unit.box.spine), height };
    graph.setNode(nameOf(unit.box.node.id), place);
    return { unit, place };
  });
  const ids = [...names.keys()];
  const unseen = new Set(areLanes ? [] : unseenEdges(ids, edges, lastIsLowest));
  const links = mainFlowFirst(ids, [...edges, ...unseen]).map((edge, index) => {
    const [text] = wrap(edge.label ?? '', fontSizes.detail, widestLabel, 1);
    const size = text ? { width: Math.ceil(widthOf(text, fontSizes.detail)) + 10, height: labelHeight } : undefined;
    const place: EdgeLabel = { ...size, labelpos: 'c', weight: edge.label ? 2 : 1 };
    graph.setEdge(nameOf(edge.from), nameOf(edge.to), place, `e${index}`);
    return { edge, place, label: text && size ? { text, ...size } : undefined };
  });
  // The graph is structured, so a walk from the left already has few crossings, and it keeps the author's order.
  layout(graph, { disableOptimalOrderHeuristic: true });

  const rows = new Rows();
  for (const { place } of nodes) rows.widen(centreOf(place).y, place.height);
  for (const { place, label } of links) if (label) rows.widen(centreOf(place).y, label.height);

  const boxes: Box[] = [];
  const routes: Route[] = [];
  for (const { unit, place } of nodes) {
    const centre = centreOf(place);
    const corner = { x: centre.x - unit.box.spine, y: rows.top(centre.y) };
    for (const box of [unit.box, ...unit.asides]) boxes.push(rows.add(centre.y, moved(box, corner)));
    routes.push(...unit.routes.map((route) => movedRoute(route, corner)));
  }
  for (const { edge, place, label } of links) {
    if (unseen.has(edge)) continue;
    const { x, y } = centreOf(place);
    routes.push({
      edge,
      points: rows.route(edge, place.points?.slice(1, -1) ?? []),
      label: label && { ...label, x: x - label.width / 2, y: y - label.height / 2 },
    });
  }
  return { boxes, routes };
}

function centreOf({ x = 0, y = 0 }: Partial<Point>): Point {
  return { x, y };
}

/** Edges that are not drawn. They put a step that nothing leads to below the one before it, and dead ends above the last. */
function unseenEdges(ids: readonly string[], edges: readonly DiagramEdge[], lastIsLowest: boolean): DiagramEdge[] {
  const [sources, targets] = [new Set(edges.map(({ from }) => from)), new Set(edges.map(({ to }) => to))];
  return ids.slice(0, -1).flatMap((from, index) => {
    const [next = from, last = from] = [ids[index + 1], ids.at(-1)];
    if (!targets.has(next)) return [{ from, to: next }];
    return lastIsLowest && !sources.has(from) ? [{ from, to: last }] : [];
  });
}

/** A node's first edge goes straight down: one that leads on to the last node, and rather no error or timeout. */
function mainFlowFirst(ids: readonly string[], edges: readonly DiagramEdge[]): DiagramEdge[] {
  const indexes = new Map(ids.map((id, index) => [id, index]));
  const lowestFirst = edges.toSorted((a, b) => (indexes.get(b.to) ?? 0) - (indexes.get(a.to) ?? 0));
  const leadsOn = new Set(ids.slice(-1));
  for (const { from, to } of lowestFirst) if (leadsOn.has(to)) leadsOn.add(from);
  const rank = ({ kind, to }: DiagramEdge): number => (leadsOn.has(to) ? 0 : 2) + (kind ? 1 : 0);
  return edges.toSorted((a, b) => rank(a) - rank(b));
}
