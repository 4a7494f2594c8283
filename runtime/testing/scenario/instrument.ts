import type { Context } from '../../workflow/context.js';
import type { Program, Workflow } from '../../workflow/program.js';

/** The ids of the steps that have been entered, by the name of their workflow. */
export type Coverage = Map<string, Set<string>>;

/** The program with its `http` activities left to mocks, and its current versions reporting each step that they enter. */
export function instrument(program: Program, coverage: Coverage): Program {
  const newest = new Map<string, number>();
  for (const { signature } of program.workflows) {
    newest.set(signature.name, Math.max(signature.version, newest.get(signature.name) ?? 0));
  }

  const workflows = program.workflows.map((workflow): Workflow => {
    const { name, version } = workflow.signature;
    const activities = workflow.activities.map(({ http: _, ...activity }) => activity);
    if (version !== newest.get(name)) return { ...workflow, activities };
    const reached = coverage.get(name) ?? new Set();
    coverage.set(name, reached);
    return { ...workflow, activities, body: ($, input) => workflow.body(watched($, reached), input) };
  });
  return { ...program, workflows };
}

function watched($: Context, reached: Set<string>): Context {
  const enter = $.pass.bind($);
  // `step` goes through it too.
  $.pass = (id) => {
    const step = enter(id);
    if (!step.fiber.stopping) reached.add(id);
    return step;
  };
  return $;
}
