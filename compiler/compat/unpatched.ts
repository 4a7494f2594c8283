import type { Workflow } from '../model/project.js';
import { isWrapped } from '../model/remarks.js';
import type { Boundary, Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { patchBehind } from '../parse/patch.js';
import { fieldsOf, heldIn } from '../steps/lookup.js';
import { patchesIn } from './syntax.js';
import { expressionsOf } from './uses.js';

/** With more, there are too many ways in which they may have been added. */
const mostCombined = 4;

/**
 * What the workflow may have been before some of its patches. It takes a run of each on with no comparison, which is
 * how a frozen file is patched by hand on an engine that cannot check a run's past.
 */
export function unpatchedForms(workflow: Workflow): Workflow[] {
  const names = [...patchesIn(expressionsOf(workflow))];
  const sets =
    names.length > mostCombined
      ? [names, ...names.map((name) => [name])]
      : names.reduce<string[][]>((subsets, name) => subsets.flatMap((set) => [set, [...set, name]]), [[]]).slice(1);
  return sets.map((set) => new Unpatcher(set).workflow(workflow));
}

class Unpatcher {
  constructor(private readonly patches: readonly string[]) {}

  workflow(workflow: Workflow): Workflow {
    const handlers = this.lists(workflow.handlers);
    return { ...workflow, ...this.boundary(workflow), steps: this.steps(workflow.steps), handlers };
  }

  private steps(steps: readonly Step[]): Step[] {
    return steps.flatMap((step): Step[] => {
      const guard = this.answer(step.guard);
      if (guard === false) return [];
      const condition = step.kind === 'if' && !isWrapped(step) ? this.answer(step.condition) : undefined;
      if (step.kind === 'if' && condition !== undefined) return this.steps(condition ? step.body : (step.else ?? []));
      const { compensate } = step;
      return [
        {
          ...step,
          ...this.boundary(step),
          ...(guard && { guard: undefined }),
          ...(compensate && { compensate: { ...compensate, steps: this.steps(compensate.steps) } }),
          ...this.bodies(step),
        },
      ];
    });
  }

  private bodies(step: Step): object {
    const bodies = fieldsOf(step).flatMap((field) => {
      const held = heldIn(step, field);
      return field.lists && held ? [[field.property, field.lists.map(held, (steps) => this.steps(steps))]] : [];
    });
    return Object.fromEntries(bodies);
  }

  private boundary({ onTimeout, catch: caught, finally: cleanUp }: Boundary): Boundary {
    return {
      onTimeout: onTimeout && this.steps(onTimeout),
      catch: caught && { byName: this.lists(caught.byName), else: caught.else && this.steps(caught.else) },
      finally: cleanUp && this.steps(cleanUp),
    };
  }

  private lists<List extends { readonly steps: readonly Step[] }>(lists: readonly List[]): List[] {
    return lists.map((list) => ({ ...list, steps: this.steps(list.steps) }));
  }

  /** What `patched('name')`, `!patched('name')` or `patched('name') && …` comes to without that patch. */
  private answer(condition: Value | undefined): boolean | undefined {
    if (condition?.kind !== 'expression') return undefined;
    const [, not, , name = '', rest] = /^(!?)patched\((['"])([^'"\\]*)\2\)(.*)$/s.exec(condition.code.trim()) ?? [];
    if (rest === undefined || !this.patches.includes(name)) return undefined;
    if (rest === '') return not === '!';
    return !not && patchBehind(condition, true) === name ? false : undefined;
  }
}
