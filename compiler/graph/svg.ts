import type { Diagram } from '../../runtime/data/diagram.js';
import { draw, type Shape, shape } from '../../runtime/diagram/draw.js';
import { layOut } from '../../runtime/diagram/layout.js';
import { colourRules, palettes, shapeRules } from '../../runtime/diagram/style.js';
import { withoutControls } from './labels.js';

/** A standalone SVG file, light or dark as its viewer prefers. */
export function svgOf(diagram: Diagram, name: string): string {
  const drawing = draw(layOut(diagram), name);
  const dark = `@media (prefers-color-scheme: dark) {${colourRules(palettes.dark)}}\n`;
  const style = shape('style', {}, shapeRules + colourRules(palettes.light) + dark);
  return `${serialise({ ...drawing, children: [style, ...drawing.children] })}\n`;
}

function serialise(part: Shape | string): string {
  if (typeof part === 'string') return escapeMarkup(part);
  const attributes = Object.entries(part.attributes)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${escapeMarkup(withoutControls(String(value))).replaceAll('"', '&quot;')}"`);
  const opening = `<${part.tag}${attributes.join('')}`;
  if (part.children.length === 0) return `${opening}/>`;
  const between = part.tag === 'svg' || part.tag === 'g' ? '\n' : '';
  return [`${opening}>`, ...part.children.map(serialise), `</${part.tag}>`].join(between);
}

function escapeMarkup(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
