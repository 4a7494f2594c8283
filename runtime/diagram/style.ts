import { fontSizes } from './face.js';

/** The console's colours too. */
export const palettes = {
  light: {
    paper: '#ffffff',
    card: '#ffffff',
    border: '#d3d7e0',
    wire: '#8c93a4',
    ink: '#1b1f2a',
    muted: '#5d6577',
    work: '#2f5fe0',
    pause: '#a25c00',
    choice: '#0b7684',
    success: '#17793f',
    failure: '#c62f35',
    undo: '#8140d0',
  },
  dark: {
    paper: '#15181f',
    card: '#1e222c',
    border: '#3a4151',
    wire: '#6f788c',
    ink: '#e8eaf0',
    muted: '#9ca4b6',
    work: '#84a7ff',
    pause: '#eeb153',
    choice: '#56c5d3',
    success: '#5bcb8a',
    failure: '#ff8585',
    undo: '#c39bff',
  },
} as const;

export type Palette = Readonly<Record<keyof typeof palettes.light, string>>;

export const fontFamily = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';

export const shapeRules = `
.diagram { font: ${fontSizes.detail}px ${fontFamily} }
.diagram text.label { font-size: ${fontSizes.label}px; font-weight: 600 }
.diagram .glyph { fill: none; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round }
.diagram .tile { fill-opacity: .13 }
.diagram .frame > .outline { fill-opacity: .05; stroke-opacity: .4 }
.diagram .frame.undo > .outline { stroke-dasharray: 5 3; stroke-opacity: .7 }
.diagram .frame > .tile { fill-opacity: 0 }
.diagram .line { fill: none; stroke-width: 1.3 }
.diagram .edge:not(.flow):not(.repeat) .line { stroke-dasharray: 5 3 }
.diagram .edge text { text-anchor: middle }
`;

/** Colours are written out, because many programs that show an SVG file know no CSS variables. */
export function colourRules(colours: Palette): string {
  const { paper, card, border, wire, ink, muted, work, pause, choice, success, failure, undo } = colours;
  const families = Object.entries({ plain: muted, work, pause, choice, success, failure, undo }).map(
    ([family, colour]) => `
.diagram .${family} > .tile { fill: ${colour} }
.diagram .${family} > .emblem { stroke: ${colour} }
.diagram .frame.${family} > .outline { fill: ${colour}; stroke: ${colour} }`,
  );
  const edges = Object.entries({ timeout: pause, error: failure, repeat: choice, undo, handler: pause }).map(
    ([kind, colour]) => `
.diagram .edge.${kind} .line { stroke: ${colour} }
.diagram .edge.${kind} .arrow, .diagram .edge.${kind} text { fill: ${colour} }`,
  );
  return `
.diagram .paper, .diagram .plate { fill: ${paper} }
.diagram .outline { fill: ${card}; stroke: ${border} }
.diagram text { fill: ${muted} }
.diagram text.label { fill: ${ink} }
.diagram text.retry { fill: ${work} }
.diagram text.timeout { fill: ${pause} }
.diagram .glyph { stroke: ${muted} }
.diagram .glyph.retry { stroke: ${work} }
.diagram .glyph.timeout { stroke: ${pause} }
.diagram .line { stroke: ${wire} }
.diagram .arrow, .diagram .dot { fill: ${wire} }${families.join('')}${edges.join('')}
`;
}
