import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { boundsOf, type Layout, moved, type Rectangle } from '../../runtime/diagram/geometry.js';
import { layOut } from '../../runtime/diagram/layout.js';
import { drawFiles, everyWorkflow } from './projects.js';

const slack = 0.01;

function overlap(a: Rectangle, b: Rectangle) {
  const before = (one: Rectangle, other: Rectangle) =>
    one.x + one.width <= other.x + slack || one.y + one.height <= other.y + slack;
  return !before(a, b) && !before(b, a);
}

/** Boxes and labels that overlap, edges that cross a box or miss their own, and contents that leave their frame. */
function flaws({ boxes, routes }: Layout): string[] {
  const found: string[] = [];
  const things = [
    ...boxes.map((box) => ({ ...box, text: box.node.id })),
    ...routes.flatMap(({ label }) => label ?? []),
  ];
  for (const [index, thing] of things.entries()) {
    for (const other of things.slice(0, index)) if (overlap(thing, other)) found.push(`${thing.text} on ${other.text}`);
  }
  for (const { edge, points } of routes) {
    const name = `${edge.from} → ${edge.to}`;
    for (const [index, point] of points.slice(1).entries()) {
      const segment = boundsOf([points[index], point]);
      for (const box of boxes) if (overlap(segment, box)) found.push(`${name} crosses ${box.node.id}`);
    }
    for (const [id, end] of [
      [edge.from, points[0]],
      [edge.to, points[points.length - 1]],
    ] as const) {
      const near = { ...moved(end, { x: -1, y: -1 }), width: 2, height: 2 };
      if (!boxes.some((box) => box.node.id === id && overlap(near, box))) found.push(`${name} misses ${id}`);
    }
  }
  for (const { node, face, inside, width, height } of boxes) {
    if (!inside?.boxes.length) continue;
    const fits = inside.x >= 0 && inside.y >= face.height && inside.x + inside.width <= width;
    if (!fits || inside.y + inside.height > height) found.push(`${node.id} is too small`);
    found.push(...flaws(inside));
  }
  return found;
}

const { steps } = fc.letrec((tie) => {
  const list = tie('steps');
  const sometimes = <Value>(value: fc.Arbitrary<Value>) =>
    fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, value);
  const modifiers = fc.record({
    if: sometimes(fc.constant('input')),
    catch: sometimes(list),
    finally: sometimes(list),
    compensate: sometimes(list),
    onTimeout: sometimes(list),
  });
  const kind = fc.oneof(
    fc.constant({ call: 'a' }),
    fc.record({ do: list }),
    fc.record({ while: fc.constant('input'), do: list }),
    fc.record({ race: fc.record({ x: list, y: list }) }),
    fc.record({ switch: fc.constant('${ input }'), cases: fc.record({ x: list, y: list }), else: list }),
  );
  const step = fc.tuple(kind, modifiers).map(([own, more]) => ({ ...own, ...more, timeout: more.onTimeout && '1s' }));
  const leaf = fc.constantFrom({ call: 'a' }, { fail: 'no' }, { log: 'some words '.repeat(9) });
  return { steps: fc.array(fc.oneof({ maxDepth: 3, depthIdentifier: 'step' }, leaf, step), { maxLength: 3 }) };
});

function drawSteps(steps: unknown[]) {
  const text = JSON.stringify({ workflow: 'Sample', input: 'boolean', activities: { a: {} }, steps });
  return drawFiles({ 'sample.yaml': text })[0].diagram;
}

describe('a layout', () => {
  it.each(everyWorkflow)('of $name in $path has nothing on top of anything else', ({ diagram }) => {
    expect(flaws(layOut(diagram))).toEqual([]);
  });

  it('of any nesting of steps has nothing on top of anything else', () => {
    const property = fc.property(steps, (list) => {
      expect(flaws(layOut(drawSteps([{ call: 'a' }, ...list])))).toEqual([]);
    });
    fc.assert(property, { seed: 8, numRuns: 100 });
  });

  it('of a long flow with dead ends has nothing on top of anything else', () => {
    const step = { call: 'a', if: 'input', catch: [{ call: 'a' }, { call: 'a' }, { call: 'a' }, { fail: 'no' }] };
    expect(flaws(layOut(drawSteps(Array.from({ length: 60 }, () => step))))).toEqual([]);
  });

  it('holds a workflow of thousands of steps', () => {
    const { boxes } = layOut(drawSteps(Array.from({ length: 2000 }, () => ({ call: 'a', if: 'input' }))));
    expect(boxes).toHaveLength(4002);
    expect(boxes.slice(1).filter((box, index) => box.y < boxes[index].y + boxes[index].height)).toEqual([]);
  });
});
