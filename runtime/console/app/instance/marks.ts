import type { InstanceSummary } from '../../../client/engine.js';
import type { Diagram, DiagramNode } from '../../../data/diagram.js';
import type { Progress, Waiting } from '../../../data/status.js';
import type { Mark } from '../../../diagram/draw.js';
import { isAside } from '../../../diagram/kinds.js';

type Standing = Pick<InstanceSummary, 'status' | 'waitingFor'>;

/** What has become of each node. A run records its steps; what lies around and between them follows from those. */
export function marksOf(diagram: Diagram, { status, waitingFor }: Standing, progress: Progress): Map<string, Mark> {
  const marks = new Map<string, Mark>();
  // A later mark replaces an earlier one.
  for (const id of progress.reached) marks.set(id, 'done');
  for (const id of progress.cancelled ?? []) marks.set(id, 'cancelled');
  for (const id of progress.failed) marks.set(id, 'failed');
  for (const id of progress.undone) marks.set(id, 'undone');
  for (const { step } of waitingFor) marks.set(step, 'waiting');
  for (const { step, kind } of waitingFor) if (isWork(kind)) marks.set(step, 'running');
  for (const { step, kind } of waitingFor) if (kind === 'held') marks.set(step, 'failed');

  const nodes = [...nodesIn(diagram)];
  const returned = nodes.some(({ id, kind }) => kind === 'return' && marks.has(id));
  for (const { id, kind } of nodes) {
    if (kind === 'start' && status !== 'Pending') marks.set(id, 'done');
    if (kind === 'end' && status === 'Completed' && !returned) marks.set(id, 'done');
  }
  infer(diagram, marks);
  return marks;
}

/** Whether something else is at work for the step. */
export function isWork(kind: Waiting['kind']): boolean {
  return kind === 'activity' || kind === 'child' || kind === 'request';
}

function* nodesIn({ nodes }: Diagram): Generator<DiagramNode> {
  for (const node of nodes) {
    yield node;
    if (node.inside) yield* nodesIn(node.inside);
  }
}

function infer(diagram: Diagram, marks: Map<string, Mark>): void {
  for (const { id, inside } of diagram.nodes) {
    if (!inside) continue;
    infer(inside, marks);
    const mark = markOfFrame(inside, marks, marks.get(id));
    if (mark) marks.set(id, mark);
  }
  const gates = gatesOf(diagram);
  for (const { id } of diagram.nodes.toReversed()) {
    const gate = gates.get(id);
    if (gate !== undefined && marks.has(id) && !marks.has(gate)) marks.set(gate, 'done');
  }
}

function markOfFrame(inside: Diagram, marks: ReadonlyMap<string, Mark>, own: Mark | undefined): Mark | undefined {
  const within = inside.nodes.flatMap(({ id }) => marks.get(id) ?? []);
  if (within.includes('running')) return 'running';
  if (within.includes('waiting')) return 'waiting';
  if (own && own !== 'done') return own;
  const entered = inside.nodes.filter(({ id, kind }) => marks.has(id) && !isAside(kind));
  const leftFrom = entered.filter(({ kind }, index) => kind === 'branch' || index === entered.length - 1);
  const catches = (id: string): boolean => inside.edges.some(({ from, kind }) => from === id && kind === 'error');
  if (leftFrom.some(({ id }) => marks.get(id) === 'failed' && !catches(id))) return 'failed';
  if (!own && within.includes('cancelled') && leftFrom.every(({ id }) => marks.get(id) === 'cancelled')) {
    return 'cancelled';
  }
  return own ?? (within.length > 0 ? 'done' : undefined);
}

/** For each node, the nearest one that every way to it passes. */
function gatesOf({ nodes, edges }: Diagram): Map<string, string | undefined> {
  const order = new Map(nodes.map(({ id }, index) => [id, index]));
  const gates = new Map<string, string | undefined>();
  const meet = (first: string | undefined, second: string | undefined): string | undefined => {
    let [a, b] = [first, second];
    while (a !== b && a !== undefined && b !== undefined) {
      if ((order.get(a) ?? 0) > (order.get(b) ?? 0)) a = gates.get(a);
      else b = gates.get(b);
    }
    return a === b ? a : undefined;
  };
  for (const { from, to, kind } of edges) {
    if (kind !== 'repeat') gates.set(to, gates.has(to) ? meet(gates.get(to), from) : from);
  }
  return gates;
}
