import { NotSupported } from '../../client/not-supported.js';
import type { QueueUse } from '../../data/declarations.js';
import type { Program, Workflow } from '../../workflow/program.js';

/** Slots, starts and reports are kept in wfc's own store, which these engines do not have. */
export function refuseQueuesAndProgress(engine: string, program: Program, workflows: readonly Workflow[]): void {
  const refuse = (what: string): never => {
    throw new NotSupported(`${engine} cannot keep ${what}. Remove that, or use sqlite() or postgres().`);
  };
  const refuseQueue = (use: QueueUse | undefined, owner: string): void => {
    const queue = program.queues?.find(({ name }) => name === use?.name);
    if (queue) refuse(`the limits of the queue ${queue.name}, which ${owner} names`);
  };
  for (const { signature, activities } of workflows) {
    refuseQueue(signature.queue, `the workflow ${signature.name}`);
    for (const { name, queue, progress, silenceTimeout } of activities) {
      refuseQueue(queue, `the activity ${name}`);
      if (silenceTimeout !== undefined) refuse(`the silenceTimeout of the activity ${name}`);
      if (progress) refuse(`the progress of the activity ${name}`);
    }
  }
}
