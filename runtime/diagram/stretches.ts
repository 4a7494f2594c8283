import type { DiagramEdge } from '../data/diagram.js';
import { type Arrangement, arrange, type Unit } from './arrange.js';
import { moved, movedRoute } from './geometry.js';

/** Dagre recurses along each path, and slows down sharply as a graph grows. */
const stretchLength = 100;

/** Arranges a long flow piece by piece. Two pieces share one node, which every path passes. */
export function arrangeInStretches(units: readonly Unit[], edges: readonly DiagramEdge[]): Arrangement {
  const indexes = new Map(units.map(({ box }, index) => [box.node.id, index]));
  const leaving = units.map((): DiagramEdge[] => []);
  for (const edge of edges) leaving[indexes.get(edge.from) ?? -1]?.push(edge);

  const whole: Arrangement = { boxes: [], routes: [] };
  let start = 0;
  let reach = 0;
  for (const [index, unit] of units.entries()) {
    const isLast = index === units.length - 1;
    if (isLast || (index - start >= stretchLength && reach === index && unit.asides.length === 0)) {
      const own = leaving.slice(start, index).flat();
      append(whole, arrange(units.slice(start, index + 1), own, { lastIsLowest: !isLast }));
      start = index;
    }
    for (const { to } of leaving[index] ?? []) reach = Math.max(reach, indexes.get(to) ?? 0);
  }
  return whole;
}

function append(whole: Arrangement, { boxes, routes }: Arrangement): void {
  const [shared, first] = [whole.boxes.pop(), boxes[0]];
  const by = shared && first ? { x: shared.x - first.x, y: shared.y - first.y } : { x: 0, y: 0 };
  for (const box of boxes) whole.boxes.push(moved(box, by));
  for (const route of routes) whole.routes.push(movedRoute(route, by));
}
