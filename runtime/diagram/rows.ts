import type { DiagramEdge } from '../data/diagram.js';
import type { Box, Point } from './geometry.js';

/** The clear space between two rows. Dagre puts a row for labels between any two rows of boxes. */
export const rowGap = 13;

const clearance = 12;

/**
 * The rows of a laid-out graph, each known by the height of its centre line. An edge changes column only in the gap
 * between two rows, or where its own row is clear, so it crosses no box.
 */
export class Rows {
  private readonly heights = new Map<number, number>();
  private readonly members = new Map<number, Box[]>();
  private readonly places = new Map<string, { box: Box; row: number }>();

  widen(row: number, height: number): void {
    this.heights.set(row, Math.max(height, this.heights.get(row) ?? 0));
  }

  top(row: number): number {
    return row - (this.heights.get(row) ?? 0) / 2;
  }

  add(row: number, box: Box): Box {
    const members = this.members.get(row) ?? [];
    members.push(box);
    this.members.set(row, members);
    this.places.set(box.node.id, { box, row });
    return box;
  }

  /** `via` holds dagre's point in each row between the edge's ends. */
  route(edge: DiagramEdge, via: readonly Point[]): Point[] {
    const from = this.places.get(edge.from);
    const to = this.places.get(edge.to);
    const [first] = via;
    if (!from || !to || !first) return [];
    const points = this.departure(from.box, from.row, first.x, edge.kind !== undefined);
    const end = { x: to.box.x + to.box.spine, y: to.box.y };
    for (const { x, y: row } of [...via, { x: end.x, y: to.row }]) {
      const column = points.at(-1)?.x ?? x;
      // The last bend keeps its distance, to leave room for the arrow.
      const y = this.top(row) - (row === to.row ? rowGap - 2 : rowGap / 2);
      if (Math.abs(column - x) > 0.5) points.push({ x: column, y }, { x, y });
    }
    return [...points, end];
  }

  /** How an edge gets from a box into the column at `x`. An exceptional one keeps off the ordinary one's line. */
  private departure(box: Box, row: number, x: number, exceptional: boolean): Point[] {
    const spine = box.x + box.spine;
    const right = box.x + box.width;
    const bottom = box.y + box.height;
    if (box.inside && x > spine && x < right - clearance) return [{ x, y: bottom }];
    const isInTheWay = (other: Box): boolean => other.x >= right && other.x < x + clearance;
    if (x > right + clearance && !this.members.get(row)?.some(isInTheWay)) {
      const y = box.inside ? bottom - 20 : box.y + box.height / 2;
      return [
        { x: right, y },
        { x, y },
      ];
    }
    return [{ x: exceptional && x > spine ? Math.min(x, right - 2 * clearance) : spine, y: bottom }];
  }
}
