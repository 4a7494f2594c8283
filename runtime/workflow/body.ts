import type { Steps } from '../core/fiber.js';
import type { Run } from '../core/run.js';
import type { Json } from '../data/json.js';
import { Context, outputOf } from './context.js';
import type { Workflow } from './program.js';
import { saga } from './saga.js';

/** The body is a saga, and an output that does not fit its type is an error inside it. */
export function runBody(run: Run, workflow: Workflow, input: unknown): Steps<Json> {
  return saga(run, { isBody: true }, () => checkedBody(run, workflow, input));
}

/** Not a closure: each generator closure gets a hidden class, which keeps its run in memory until a full collection. */
function* checkedBody(run: Run, workflow: Workflow, input: unknown): Steps<Json> {
  return outputOf(run, yield* workflow.body(new Context(run), input));
}
