import type { stepLooks } from '../diagram/step-looks.js';

/**
 * A workflow as a graph with no layout. A block is a node with a graph inside, and an edge only joins neighbours of
 * one graph. Generated code holds these shapes, so a later release may add to them but never change them.
 */
export interface Diagram {
  /** In document order. */
  readonly nodes: readonly DiagramNode[];
  readonly edges: readonly DiagramEdge[];
}

export interface DiagramNode {
  /** A step's id. Any other node has a colon in its id, which no step can. */
  readonly id: string;
  readonly kind: NodeKind;
  readonly label?: string;
  readonly detail?: string;
  readonly stage?: string;
  readonly queue?: string;
  readonly transaction?: string;
  readonly retry?: string;
  readonly timeout?: string;
  readonly description?: string;
  readonly inside?: Diagram;
}

/** The kinds of step, and the nodes that stand between and around steps. */
export type NodeKind = keyof typeof stepLooks | 'start' | 'end' | 'join' | 'branch' | AsideKind;

/** Steps that belong to a node but stand outside the flow. The edge that leads to them has the same kind. */
export type AsideKind = 'undo' | 'finally' | 'handler';

export interface DiagramEdge {
  readonly from: string;
  readonly to: string;
  /** Absent on the ordinary way forward. */
  readonly kind?: 'timeout' | 'error' | 'repeat' | AsideKind;
  readonly label?: string;
}
