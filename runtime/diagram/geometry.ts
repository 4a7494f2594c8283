import type { DiagramEdge, DiagramNode } from '../data/diagram.js';
import type { Face } from './face.js';

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** `x` and `y` are its top left corner. */
export type Rectangle = Point & Size;

/** One graph, laid out from its own top left corner. */
export interface Layout extends Size {
  /** How far from the left the main flow runs. */
  readonly spine: number;
  readonly boxes: readonly Box[];
  readonly routes: readonly Route[];
}

export interface Box extends Rectangle {
  readonly node: DiagramNode;
  readonly face: Face;
  /** How far from the box's left the flow enters and leaves. */
  readonly spine: number;
  /** A frame's contents, placed from the frame's corner. */
  readonly inside?: Layout & Point;
}

export interface Route {
  readonly edge: DiagramEdge;
  /** Joined by level and upright lines. */
  readonly points: readonly Point[];
  readonly label?: Rectangle & { readonly text: string };
}

export function moved<Shape extends Point>(shape: Shape, by: Point): Shape {
  return { ...shape, x: shape.x + by.x, y: shape.y + by.y };
}

export function movedRoute(route: Route, by: Point): Route {
  return {
    ...route,
    points: route.points.map((point) => moved(point, by)),
    label: route.label && moved(route.label, by),
  };
}

/** The least rectangle that holds all the shapes. */
export function boundsOf(shapes: readonly (Point & Partial<Size>)[]): Rectangle {
  const x = shapes.reduce((least, shape) => Math.min(least, shape.x), shapes[0]?.x ?? 0);
  const y = shapes.reduce((least, shape) => Math.min(least, shape.y), shapes[0]?.y ?? 0);
  const right = shapes.reduce((most, shape) => Math.max(most, shape.x + (shape.width ?? 0)), x);
  const bottom = shapes.reduce((most, shape) => Math.max(most, shape.y + (shape.height ?? 0)), y);
  return { x, y, width: right - x, height: bottom - y };
}
