import type { DiagramNode } from '../data/diagram.js';
import type { IconName } from './icons.js';
import { looks } from './kinds.js';
import { widthOf, wrap } from './text.js';

/** The words on a box, or at the head of a frame, each line in its place. */
export interface Face {
  readonly width: number;
  readonly height: number;
  /** From the box's left to its icon. */
  readonly inset: number;
  readonly lines: readonly Line[];
}

export interface Line {
  readonly role: Role;
  readonly text: string;
  readonly x: number;
  readonly baseline: number;
  readonly icon?: IconName;
}

type Role = keyof typeof fontSizes;

export const fontSizes = {
  caption: 11,
  label: 13,
  detail: 11,
  stage: 11,
  queue: 11,
  transaction: 11,
  retry: 11,
  timeout: 11,
} as const;
export const iconSize = 24;
export const noteIconSize = 11;

const cardWidth = 232;
const padding = 8;
const dotSize = 8;
const noteIcons: Partial<Record<Role, IconName>> = {
  stage: 'flag',
  queue: 'lanes',
  transaction: 'shield',
  retry: 'loop',
  timeout: 'clock',
};

/** `room` is the width of a frame's contents, which its head may use. */
export function faceOf(node: DiagramNode, room = 0): Face {
  const { shape, caption } = looks[node.kind];
  if (shape === 'dot') return { width: dotSize, height: dotSize, inset: 0, lines: [] };

  const inset = shape === 'decision' ? 16 : 10;
  const left = inset + iconSize + padding;
  const bare = shape === 'terminal' && !node.label;
  const width = bare ? Math.ceil(left + widthOf(caption, fontSizes.label) + 16) : Math.max(cardWidth, room);
  const texts: [Role, string | undefined][] = [
    [node.label ? 'caption' : 'label', caption],
    ['label', node.label],
    ['detail', node.detail],
    ['stage', node.stage],
    ['queue', node.queue],
    ['transaction', node.transaction],
    ['retry', node.retry],
    ['timeout', node.timeout],
  ];

  const lines: Line[] = [];
  // A single line stands level with the icon.
  let bottom = texts.filter(([, text]) => text).length === 1 ? padding + 3 : padding - 1;
  for (const [role, text = ''] of texts) {
    const icon = noteIcons[role];
    const x = left + (icon ? noteIconSize + 4 : 0);
    for (const [index, line] of wrap(text, fontSizes[role], width - x - inset, role === 'label' ? 3 : 2).entries()) {
      bottom += fontSizes[role] + 4;
      lines.push({ role, text: line, x, baseline: bottom - 4, icon: index === 0 ? icon : undefined });
    }
  }
  return { width, height: Math.max(bottom + padding - 1, iconSize + 2 * padding), inset, lines };
}
