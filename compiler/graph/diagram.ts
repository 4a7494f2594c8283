import type { AsideKind, Diagram, DiagramNode } from '../../runtime/data/diagram.js';
import type { ActivityDeclaration, Namespace, Workflow } from '../model/project.js';
import type { Boundary, Branch, Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { bodiesOf } from '../model/walk.js';
import { fieldAt, kindOf, referencesOf, valuesAt } from '../steps/lookup.js';
import { Canvas, type Exit } from './canvas.js';
import { queueText, retryText, show, startTextsOf, timeoutText } from './labels.js';

/** The graph inside a block, and whether the flow can come out at its end. */
interface Block {
  readonly inside: Diagram;
  readonly ends: boolean;
}

/** The graph of a workflow. Its namespace gives what calls take from their activities. */
export function diagramOf(workflow: Workflow, namespace: Namespace): Diagram {
  return new DiagramBuilder(workflow, activitiesOf(namespace)).build();
}

// A build draws every workflow of a namespace, so its activities are indexed once.
const indexes = new WeakMap<Namespace, ReadonlyMap<string, ActivityDeclaration>>();

function activitiesOf(namespace: Namespace): ReadonlyMap<string, ActivityDeclaration> {
  const index = indexes.get(namespace) ?? new Map(namespace.activities.map((each) => [each.name.value, each]));
  indexes.set(namespace, index);
  return index;
}

class DiagramBuilder {
  private loop = { hasBreak: false };

  constructor(
    private readonly workflow: Workflow,
    private readonly activities: ReadonlyMap<string, ActivityDeclaration>,
  ) {}

  build(): Diagram {
    const { workflow } = this;
    const canvas = new Canvas();
    const id = ':start';
    const queue = workflow.queue && queueText(workflow.queue);
    const started = canvas.add(
      { id, kind: 'start', ...startTextsOf(workflow), queue, description: workflow.description },
      [],
    );
    for (const { event, steps } of workflow.handlers) this.aside(canvas, id, 'handler', steps, event.value);
    const exits = this.body(canvas, started);
    if (exits.length > 0) canvas.add({ id: ':end', kind: 'end' }, exits);
    return canvas.finish();
  }

  /** The body gets a frame only where a timeout, a `catch` or a `finally` needs one to start from. */
  private body(canvas: Canvas, entries: Exit[]): Exit[] {
    const { workflow } = this;
    const timeout = timeoutText(workflow);
    if (!timeout && !workflow.catch && !workflow.finally) return this.list(canvas, workflow.steps, entries);
    const id = ':steps';
    const exits = this.frame(canvas, { id, kind: 'saga', timeout }, this.block(id, workflow.steps), entries);
    return [...exits, ...this.boundary(canvas, id, workflow)];
  }

  private list(canvas: Canvas, steps: readonly Step[], entries: Exit[]): Exit[] {
    return steps.reduce((exits, step) => this.step(canvas, step, exits), entries);
  }

  private step(canvas: Canvas, step: Step, entries: Exit[]): Exit[] {
    if (!step.guard) return this.unguarded(canvas, step, entries);
    const from = `${step.id}:if`;
    canvas.add({ id: from, kind: 'if', label: show(step.guard) }, entries);
    return [...this.unguarded(canvas, step, [{ from, label: 'yes' }]), { from, label: 'no' }];
  }

  private unguarded(canvas: Canvas, step: Step, entries: Exit[]): Exit[] {
    const exits = this.bare(canvas, step, entries);
    if (step.compensate) {
      const label = step.compensate.on === 'attempt' ? 'even if the step failed' : undefined;
      this.aside(canvas, step.id, 'undo', step.compensate.steps, label);
    }
    return [...exits, ...this.boundary(canvas, step.id, step)];
  }

  private bare(canvas: Canvas, step: Step, entries: Exit[]): Exit[] {
    const node = this.nodeOf(step);
    const { flow } = kindOf(step);
    switch (flow.is) {
      case 'remark':
      case 'computation':
      case 'operation':
        return canvas.add(node, entries);
      case 'jump':
      case 'raise':
        canvas.add(node, entries);
        if (flow.is === 'jump' && flow.to === 'afterLoop') this.loop.hasBreak = true;
        return [];
      case 'sequence':
        return this.frame(canvas, node, this.block(step.id, bodiesOf(step).flat()), entries);
      case 'choice':
        canvas.add(node, entries);
        return flow.paths(step).flatMap(({ label, steps }) => this.list(canvas, steps, [{ from: step.id, label }]));
      case 'loop':
        return this.frame(canvas, node, this.loopBlock(step, flow.condition(step)), entries);
      case 'branches':
        return this.frame(canvas, node, this.branches(step, flow.branches(step), flow.endsWith), entries);
    }
  }

  private nodeOf(step: Step): DiagramNode {
    const { activity: called } = referencesOf(step);
    const activity = called && this.activities.get(called.value);
    const retry = step.retry ?? activity?.retry;
    const silence = valuesAt(step, fieldAt(step, 'silenceTimeout'))[0] ?? activity?.silenceTimeout;
    return {
      id: step.id,
      kind: step.kind,
      ...kindOf(step).draw.texts(step),
      stage: step.stage && show(step.stage),
      queue: activity?.queue && queueText(activity.queue),
      transaction: activity?.transactional && 'transactional',
      retry: retry && retryText(retry),
      timeout: [timeoutText(step), silence && `silenceTimeout ${show(silence)}`].filter(Boolean).join(', '),
      description: step.description,
    };
  }

  /** Draws what a timeout or an error leads to, and gives the ways by which the flow comes back. */
  private boundary(canvas: Canvas, from: string, boundary: Boundary): Exit[] {
    const named = boundary.catch?.byName ?? [];
    const path = (kind: 'timeout' | 'error', label: string, steps: readonly Step[] | undefined): Exit[] =>
      steps ? this.list(canvas, steps, [{ from, kind, label }]) : [];
    const exits = [
      ...path('timeout', 'on timeout', boundary.onTimeout),
      ...named.flatMap(({ name, steps }) => path('error', `catch ${name.value}`, steps)),
      ...path('error', named.length > 0 ? 'catch any other' : 'catch any error', boundary.catch?.else),
    ];
    if (boundary.finally) this.aside(canvas, from, 'finally', boundary.finally);
    return exits;
  }

  private aside(canvas: Canvas, from: string, kind: AsideKind, steps: readonly Step[], label?: string): void {
    const id = kind === 'handler' ? `:on:${label}` : `${from}:${kind}`;
    this.frame(canvas, { id, kind, label }, this.block(id, steps), [{ from, kind }]);
  }

  private frame(canvas: Canvas, node: DiagramNode, { inside, ends }: Block, entries: Exit[]): Exit[] {
    const exits = canvas.add({ ...node, inside }, entries);
    return ends ? exits : [];
  }

  private block(id: string, steps: readonly Step[]): Block {
    const canvas = new Canvas();
    const exits = this.list(canvas, steps, []);
    if (!canvas.endsPlainly(exits)) canvas.add({ id: `${id}:end`, kind: 'join' }, exits);
    return { inside: canvas.finish(), ends: steps.length === 0 || exits.length > 0 };
  }

  private loopBlock(step: Step, condition: Value | undefined): Block {
    const outer = this.loop;
    this.loop = { hasBreak: false };
    const canvas = new Canvas();
    const top = `${step.id}:top`;
    const exits = this.list(canvas, bodiesOf(step).flat(), canvas.add({ id: top, kind: 'join' }, []));
    if (exits.length > 0) {
      const from = `${step.id}:end`;
      canvas.add({ id: from, kind: 'join' }, exits);
      canvas.connect([{ from, kind: 'repeat' }], top);
    }
    const ends = this.loop.hasBreak || !condition || show(condition) !== 'true';
    this.loop = outer;
    return { inside: canvas.finish(), ends };
  }

  private branches(step: Step, branches: readonly Branch[], endsWith: 'all' | 'first'): Block {
    const canvas = new Canvas();
    const endings = branches.map(({ name, steps }, index) => {
      const id = `${step.id}:${index + 1}`;
      return this.frame(canvas, { id, kind: 'branch', label: name.value }, this.block(id, steps), []).length > 0;
    });
    return { inside: canvas.finish(), ends: endsWith === 'first' ? endings.includes(true) : !endings.includes(false) };
  }
}
