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

const widestLabel = 190;
const labelHeight = 18;

/** Has dagre place the units of one graph from top to bottom, and routes the edges between them. */
export function arrange(units: readonly Unit[], edges: readonly DiagramEdge[]): { boxes: Box[]; routes: Route[] } {
  if (units.length === 0) return { boxes: [], routes: [] };
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ align: 'UL', nodesep: edges.length > 0 ? 32 : 12, edgesep: 24, ranksep: 2 * rowGap });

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
  const links = mainFlowFirst(edges, units.at(-1)?.box.node.id).map((edge, index) => {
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

/** A node's first edge goes straight down: the ordinary one that leads on to the end, before dead ends and errors. */
function mainFlowFirst(edges: readonly DiagramEdge[], last: string | undefined): DiagramEdge[] {
  const leadsOn = new Set([last]);
  // Edges are in the order of their targets, and all point forward.
  for (const { from, to } of edges.toReversed()) if (leadsOn.has(to)) leadsOn.add(from);
  const rank = ({ kind, to }: DiagramEdge): number => (kind ? 2 : 0) + (leadsOn.has(to) ? 0 : 1);
  return edges.toSorted((a, b) => rank(a) - rank(b));
}
