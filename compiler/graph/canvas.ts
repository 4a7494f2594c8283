import type { Diagram, DiagramEdge, DiagramNode } from '../../runtime/data/diagram.js';
import { tidy } from './labels.js';

/** An edge that has a start, and will end at whatever comes next. */
export type Exit = Omit<DiagramEdge, 'to'>;

/** One graph of a diagram, while it is being built. */
export class Canvas {
  private readonly nodes: DiagramNode[] = [];
  private readonly edges: DiagramEdge[] = [];

  /** Adds a node at which `entries` end, and gives the way on from it. */
  add({ id, kind, inside, ...texts }: DiagramNode, entries: readonly Exit[]): Exit[] {
    const written = Object.entries(texts).flatMap(([name, text]) => (text ? [[name, tidy(text)]] : []));
    this.nodes.push({ id, kind, ...Object.fromEntries(written), ...(inside && { inside }) });
    this.connect(entries, id);
    return [{ from: id }];
  }

  connect(exits: readonly Exit[], to: string): void {
    for (const { from, kind, label } of exits) {
      this.edges.push({ from, to, ...(kind && { kind }), ...(label && { label: tidy(label) }) });
    }
  }

  /** Whether the flow plainly leaves from the last node, so that no mark need show where it does. */
  endsPlainly(exits: readonly Exit[]): boolean {
    return exits.every((exit) => exits.length === 1 && !exit.label && exit.from === this.nodes.at(-1)?.id);
  }

  finish(): Diagram {
    return { nodes: this.nodes, edges: this.edges };
  }
}
