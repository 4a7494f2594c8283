/** Paths to be stroked, on a square of 16. */
export const icons = {
  bolt: 'M9 2 3.5 9H8l-1 5 5.5-7H8z',
  brackets: 'M5.5 3H3v10h2.5M10.5 3H13v10h-2.5',
  check: 'm3.5 8.5 3 3 6-7',
  child: 'M2.5 2.5h6v4h-6zM7.5 9.5h6v4h-6zM4.5 6.5v5h3',
  clock: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M8 5v3l2 1.5',
  cross: 'm4 4 8 8M12 4l-8 8',
  diamond: 'm8 2 6 6-6 6-6-6z',
  down: 'M8 3v10M4 9l4 4 4-4',
  equals: 'M3.5 6h9M3.5 10h9',
  flag: 'M4 14V3h8.5l-2 3 2 3H4',
  hourglass: 'M4 2.5h8M4 13.5h8M5 2.5V5l6 6v2.5M11 2.5V5l-6 6v2.5',
  lanes: 'M3.5 3v10M8 3v10M12.5 3v10',
  leave: 'M7 3H3v10h4M7 8h7M11 5l3 3-3 3',
  letter: 'M2.5 4h11v8.5h-11zM2.5 4.5 8 9l5.5-4.5',
  lines: 'M3 4.5h10M3 8h10M3 11.5h6',
  loop: 'M13 8a5 5 0 1 1-1.5-3.6L13 6M13 2.5V6H9.5',
  play: 'M5 3v10l8-5z',
  question: 'M5 6a3 3 0 1 1 4.5 2.6C8.5 9.2 8 9.7 8 10.5M8 13v.1',
  reply: 'M6.5 3.5 2.5 7.5l4 4M2.5 7.5H9a4.5 4.5 0 0 1 4.5 4.5',
  send: 'M14 2 2 7l5 2 2 5zM7 9l3-3',
  shield: 'M8 2 3 4v4c0 3 2 5 5 6 3-1 5-3 5-6V4z',
  stop: 'M4 4h8v8H4z',
  undo: 'M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H6',
  warning: 'M8 2.5 2 13h12zM8 6.5V9M8 11v.1',
} as const;

export type IconName = keyof typeof icons;
