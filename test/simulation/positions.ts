/** Where a step stands in its workflow. */
export interface Position {
  /** It rises through the document. */
  readonly rank: number;
  /** The ids of the steps whose undo would undo it: its own, and those in whose body it is. */
  readonly within: readonly string[];
  /** For each `parallel` or `race` around it, its branch. */
  readonly branches: ReadonlyMap<string, string>;
  /** The kind of clean-up that it is part of, if any. */
  readonly cleanUp: 'compensate' | 'finally' | undefined;
  readonly hasFinally: boolean;
  /** Whether its error can lead to a hold, of itself or of a block around it. */
  readonly mayHold: boolean;
}

export function positionsIn(workflow: object): Map<string, Position> {
  const positions = new Map<string, Position>();
  const visit = (node, around: Omit<Position, 'rank' | 'hasFinally'>): void => {
    if (typeof node !== 'object' || node === null) return;
    const mayHold = around.mayHold || [node.retry ?? []].flat().some(({ whenExhausted }) => whenExhausted);
    const here = node.id ? { ...around, mayHold, within: [...around.within, node.id] } : around;
    if (node.id) positions.set(node.id, { ...here, rank: positions.size, hasFinally: 'finally' in node });
    for (const [field, value] of Object.entries(node)) {
      if (field === 'parallel' || field === 'race') {
        for (const [name, steps] of Object.entries(value))
          visit(steps, { ...here, branches: new Map([...here.branches, [node.id, name]]) });
      } else if (field === 'compensate' || field === 'finally') visit(value, { ...here, cleanUp: field });
      else if (field === 'catch' || field === 'onTimeout') visit(value, around);
      else if (!['with', 'data', 'set', 'let'].includes(field)) visit(value, here);
    }
  };
  visit(workflow, { within: [], branches: new Map(), cleanUp: undefined, mayHold: false });
  return positions;
}

/** Whether, within one round of each loop and one attempt of each block, `step` is `from` or can come after it. */
export function mayFollow(step: Position, from: Position): boolean {
  const isBeside = [...step.branches].some(([block, name]) => (from.branches.get(block) ?? name) !== name);
  return step.rank >= from.rank && !isBeside;
}
