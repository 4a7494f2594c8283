import { describe, expect, it } from 'vitest';
import { mermaidOf } from '../../compiler/graph/mermaid.js';
import { svgOf } from '../../compiler/graph/svg.js';
import type { Diagram, DiagramNode } from '../../runtime/data/diagram.js';
import { drawFiles, everyWorkflow } from './projects.js';

const declarations = `
workflow: Sample
input: boolean
events: { Signed: null }
errors: { Refused: null }
activities:
  a: {}
  b: {}
  patient: { retry: { attempts: 3, delay: 5s } }
`;

function diagram(text: string) {
  return drawFiles({ 'sample.yaml': declarations + text })[0].diagram;
}

function nodesIn({ nodes }: Diagram): DiagramNode[] {
  return nodes.flatMap((node) => [node, ...(node.inside ? nodesIn(node.inside) : [])]);
}

function arrows({ edges }: Diagram) {
  return edges.map(({ from, to, kind, label }) => `${from} -${[kind, label].filter(Boolean).join(': ')}-> ${to}`);
}

describe('a diagram', () => {
  it.each(everyWorkflow)('of $name in $path is plain JSON with one node for each step', ({ diagram, steps }) => {
    const ids = nodesIn(diagram).map(({ id }) => id);
    expect(ids).toEqual(expect.arrayContaining(steps));
    expect(new Set(ids).size).toBe(ids.length);
    expect(JSON.parse(JSON.stringify(diagram))).toStrictEqual(diagram);
  });

  it('shows requests, replies and keys', () => {
    const text = `requests: { Quote: { output: number } }
steps:
  - { wait: Signed, key: "c-\${ input }" }
  - { ask: Quote, workflow: Sample, to: other }
  - wait: Quote
  - { if: input, then: [{ reply: Quote, with: 1 }], else: [{ reply: Quote, error: Refused }] }`;
    expect(diagram(text).nodes.filter(({ kind }) => /wait|ask|reply/.test(kind))).toMatchObject([
      { kind: 'wait', label: 'Signed', detail: 'key c-{input}' },
      { kind: 'ask', label: 'Quote', detail: 'to Sample other' },
      { kind: 'wait', label: 'Quote' },
      { kind: 'reply', label: 'Quote', detail: 'with 1' },
      { kind: 'reply', label: 'Quote', detail: 'error Refused' },
    ]);
  });

  it('shows queues, lists of policies and silence timeouts', () => {
    const text = `  copy: { progress: integer, silenceTimeout: 1m, queue: bank }
queues: { bank: }
queue: { name: bank, key: "\${ String(input) }", priority: 2 }
steps:
  - call: copy
  - { call: copy, timeout: 1h, silenceTimeout: 5s, retry: [{ attempts: 1, only: [Refused] }, { attempts: 4 }] }`;
    const drawn = diagram(text);
    expect(drawn.nodes.slice(0, 3)).toMatchObject([
      { queue: 'queue: bank, key String(input), priority 2' },
      { queue: 'queue: bank', timeout: 'silenceTimeout 1m' },
      { retry: 'retry: 1 attempt for Refused; 4 attempts', timeout: 'timeout 1h, silenceTimeout 5s' },
    ]);
    expect(mermaidOf(drawn)).toContain('"Call copy<br>queue: bank<br>silenceTimeout 1m"');
    expect(svgOf(drawn, 'Sample')).toMatch(/<text class="queue"[^>]*>queue: bank</);
  });

  it('shows that a call is transactional', () => {
    const drawn = diagram('  move: { transactional: true }\nsteps: [call: move]');
    expect(mermaidOf(drawn)).toContain('"Call move<br>transactional"');
    expect(svgOf(drawn, 'Sample')).toMatch(/<text class="transaction"[^>]*>transactional</);
  });

  it('forks at a condition, and goes no further from a return', () => {
    expect(arrows(diagram('steps: [{ if: input, then: [{ call: a }], else: [return] }, { call: b }]'))).toEqual([
      ':start --> if',
      'if -yes-> a',
      'if -no-> return',
      'a --> b',
      'b --> :end',
    ]);
  });

  it('has a way around a guarded step', () => {
    expect(arrows(diagram('steps: [{ if: input, call: a }]'))).toEqual([
      ':start --> a:if',
      'a:if -yes-> a',
      'a --> :end',
      'a:if -no-> :end',
    ]);
  });

  it('leads timeouts and errors to their steps, and back', () => {
    const drawn = diagram(`
steps:
  - wait: Signed
    timeout: 7d
    onTimeout: [{ call: a }]
    catch: { Refused: [{ fail: no }], else: [] }`);
    expect(drawn.nodes[1]).toEqual({ id: 'Signed', kind: 'wait', label: 'Signed', timeout: 'timeout 7d' });
    expect(arrows(drawn).slice(1)).toEqual([
      'Signed -timeout: on timeout-> a',
      'Signed -error: catch Refused-> fail',
      'Signed --> :end',
      'a --> :end',
      'Signed -error: catch any other-> :end',
    ]);
  });

  it("shows a call's own retry policy, or else its activity's", () => {
    const { nodes } = diagram(`
steps:
  - { call: patient }
  - { call: patient, retry: { attempts: unlimited } }
  - { call: patient, retry: { attempts: 1 } }`);
    expect(nodes.slice(1, -1).map(({ retry }) => retry)).toEqual([
      'retry: 3 attempts, delay 5s',
      'retry: unlimited attempts',
      undefined,
    ]);
  });

  it('keeps an undo out of the flow', () => {
    const drawn = diagram('steps: [{ call: a, compensate: [{ call: b }] }]');
    expect(arrows(drawn)).toEqual([':start --> a', 'a -undo-> a:undo', 'a --> :end']);
    expect(drawn.nodes[2]).toMatchObject({ kind: 'undo', inside: { nodes: [{ id: 'b' }] } });
  });

  it('gives a loop a way back, and an endless one no way out', () => {
    const endless = diagram('steps: [{ while: true, do: [{ call: a }] }]');
    expect(arrows(endless)).toEqual([':start --> while']);
    expect(arrows(endless.nodes[1].inside as Diagram)).toContain('while:end -repeat-> while:top');
    expect(arrows(diagram('steps: [{ while: true, do: [{ call: a }, break] }]'))).toContain('while --> :end');
  });
});
