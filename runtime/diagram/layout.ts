import type { Diagram, DiagramEdge, DiagramNode } from '../data/diagram.js';
import type { Unit } from './arrange.js';
import { faceOf } from './face.js';
import { type Box, boundsOf, type Layout, moved, movedRoute, type Route } from './geometry.js';
import { isAside } from './kinds.js';
import { arrangeInStretches } from './stretches.js';

const framePadding = 14;
const asideDistance = 40;
const asideSpacing = 12;
const loopGutter = 14;

/** Places every box and edge. A frame's inside is laid out first, so the frame is one box to the graph around it. */
export function layOut({ nodes, edges }: Diagram): Layout {
  const sized = new Map(nodes.map((node) => [node.id, boxOf(node)]));
  const asides = new Map<string, DiagramEdge[]>();
  for (const edge of edges.filter(({ kind }) => isAside(kind))) {
    asides.set(edge.from, [...(asides.get(edge.from) ?? []), edge]);
  }
  const units = [...sized.values()]
    .filter(({ node }) => !isAside(node.kind))
    .map((box) => unitOf(box, asides.get(box.node.id) ?? [], sized));
  const flow = edges.filter(({ kind }) => !isAside(kind) && kind !== 'repeat');
  const { boxes, routes } = arrangeInStretches(units, flow);
  const repeats = edges.filter(({ kind }) => kind === 'repeat').flatMap((edge) => repeatRoute(edge, boxes));
  return cropped(boxes, [...routes, ...repeats]);
}

function boxOf(node: DiagramNode): Box {
  if (!node.inside) {
    const face = faceOf(node);
    return { node, face, x: 0, y: 0, width: face.width, height: face.height, spine: face.width / 2 };
  }
  const inside = layOut(node.inside);
  const face = faceOf(node, inside.width + 2 * framePadding);
  const x = (face.width - inside.width) / 2;
  const isCentred = node.kind === 'branch' || node.inside?.nodes[0]?.kind === 'branch';
  return {
    node,
    face,
    x: 0,
    y: 0,
    width: face.width,
    height: face.height + (inside.height > 0 ? inside.height + framePadding + 2 : 0),
    spine: isCentred ? face.width / 2 : x + inside.spine,
    inside: { ...inside, x, y: face.height + 2 },
  };
}

/** A step's undo, `finally` and handlers stand in a column at its right. */
function unitOf(box: Box, edges: readonly DiagramEdge[], sized: ReadonlyMap<string, Box>): Unit {
  const asides: Box[] = [];
  const routes: Route[] = [];
  const level = 20;
  const x = box.width + asideDistance;
  const bend = box.width + asideDistance / 3;
  let y = 0;
  for (const edge of edges) {
    const aside = sized.get(edge.to);
    if (!aside) continue;
    asides.push(moved(aside, { x, y }));
    const points = [
      { x: box.width, y: level },
      { x: bend, y: level },
      { x: bend, y: y + level },
      { x, y: y + level },
    ];
    routes.push({ edge, points });
    y += aside.height + asideSpacing;
  }
  return { box, asides, routes };
}

/** The way back up a loop runs at the left of its body. */
function repeatRoute(edge: DiagramEdge, boxes: readonly Box[]): Route[] {
  const [from, to] = [edge.from, edge.to].map((id) => boxes.find(({ node }) => node.id === id));
  if (!from || !to) return [];
  const x = boundsOf(boxes).x - loopGutter;
  const [bottom, top] = [from.y + from.height / 2, to.y + to.height / 2];
  const points = [
    { x: from.x, y: bottom },
    { x, y: bottom },
    { x, y: top },
    { x: to.x, y: top },
  ];
  return [{ edge, points }];
}

function cropped(boxes: readonly Box[], routes: readonly Route[]): Layout {
  const { x, y, width, height } = boundsOf([
    ...boxes,
    ...routes.flatMap(({ points, label }) => (label ? [...points, label] : points)),
  ]);
  const by = { x: -x, y: -y };
  const [first] = boxes;
  return {
    width,
    height,
    spine: first ? first.x + first.spine - x : 0,
    boxes: boxes.map((box) => moved(box, by)),
    routes: routes.map((route) => movedRoute(route, by)),
  };
}
