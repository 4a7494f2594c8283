import type { VNode } from 'preact';
import { type IconName, icons } from '../../../diagram/icons.js';

const paths = {
  ...icons,
  plus: 'M8 3v10M3 8h10',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  next: 'm6 3.5 4.5 4.5L6 12.5',
  sun: 'M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7',
  moon: 'M13.5 9.5a5.7 5.7 0 1 1-7-7 5.5 5.5 0 0 0 7 7',
  screen: 'M2 3h12v8H2zM8 11v2.5M5.5 13.5h5',
} satisfies Record<IconName, string> & Record<string, string>;

export type Glyph = keyof typeof paths;

export function Icon({ name }: { name: Glyph }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
