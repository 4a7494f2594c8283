import type { Diagram, DiagramEdge, DiagramNode } from '../../runtime/data/diagram.js';
import { type Family, type Look, looks } from '../../runtime/diagram/kinds.js';
import { palettes } from '../../runtime/diagram/style.js';

const brackets: Readonly<Record<Exclude<Look['shape'], 'frame' | 'dot'>, readonly [string, string]>> = {
  card: ['(', ')'],
  decision: ['{{', '}}'],
  terminal: ['([', '])'],
};

const colouredFamilies = ['work', 'pause', 'choice', 'success', 'failure', 'undo'] as const satisfies Family[];

/** A Mermaid flowchart. Only outlines are coloured, so it suits a light page and a dark one. */
export function mermaidOf(diagram: Diagram): string {
  const writer = new FlowchartWriter();
  writer.graph(diagram, '  ');
  return writer.finish();
}

class FlowchartWriter {
  private readonly lines = ['flowchart TB'];
  /** An author's id might be one of Mermaid's keywords, so nodes are numbered. */
  private readonly names = new Map<string, string>();
  private readonly classes = new Map<string, string[]>();

  graph({ nodes, edges }: Diagram, indent: string): void {
    for (const node of nodes) this.node(node, indent);
    for (const edge of edges) {
      this.lines.push(`${indent}${this.names.get(edge.from)} ${arrowOf(edge)} ${this.names.get(edge.to)}`);
    }
  }

  finish(): string {
    const styles = new Map<string, string>([
      ['frame', 'fill:#8c93a414,stroke:#8c93a4'],
      ...colouredFamilies.map((family) => [family, `stroke:${palettes.light[family]}`] as const),
    ]);
    for (const [name, style] of styles) {
      const members = this.classes.get(name);
      if (members) this.lines.push(`  classDef ${name} ${style}`, `  class ${members.join(',')} ${name}`);
    }
    return `${this.lines.join('\n')}\n`;
  }

  private node(node: DiagramNode, indent: string): void {
    const name = `n${this.names.size + 1}`;
    this.names.set(node.id, name);
    const { shape, family, caption } = looks[node.kind];
    this.classify(name, family);
    const heading = node.label ? `${caption} ${node.label}` : caption;
    const texts = [
      heading,
      node.detail,
      node.stage && `stage: ${node.stage}`,
      node.queue,
      node.transaction,
      node.retry,
      node.timeout,
    ].flatMap((text) => (text ? [escapeText(text)] : []));
    if (shape === 'dot') {
      this.lines.push(`${indent}${name}((" "))`);
    } else if (shape === 'frame') {
      this.classify(name, 'frame');
      // Mermaid leaves room for one line above a subgraph's contents.
      this.lines.push(`${indent}subgraph ${name}["${texts.join(' · ')}"]`, `${indent}  direction TB`);
      if (node.inside) this.graph(node.inside, `${indent}  `);
      this.lines.push(`${indent}end`);
    } else {
      const [opening, closing] = brackets[shape];
      this.lines.push(`${indent}${name}${opening}"${texts.join('<br>')}"${closing}`);
    }
  }

  private classify(name: string, className: string): void {
    const members = this.classes.get(className) ?? [];
    members.push(name);
    this.classes.set(className, members);
  }
}

function arrowOf({ kind, label }: DiagramEdge): string {
  const arrow = kind === undefined || kind === 'repeat' ? '-->' : '-.->';
  const text = label ?? kind;
  return text ? `${arrow}|"${escapeText(text)}"|` : arrow;
}

const significant = new RegExp(
  [
    // HTML, entities, Markdown, formulas, comments and directives
    /["#$%&*;<>\\`~]|\](?=\()|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+](?= )|(?<=^\d+)[.)](?= )/u,
    // Icons, links and styles
    /:(?! )/u,
    // Mermaid takes any line with these words for a statement, even inside quotes.
    /(?<=direction) /u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gu',
);

function escapeText(text: string): string {
  return text.replace(significant, (character) => `#${character.codePointAt(0)};`);
}
