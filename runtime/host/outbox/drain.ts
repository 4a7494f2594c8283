/** Having batches apply the committed calls that no other work would bring them to. */
import { IdsHeld, type Outbox } from '../../stores/outbox.js';
import type { Job } from '../batch/batch.js';
import { jobForTarget } from './call.js';

const pageSize = 200;

type Submit = (job: Job) => Promise<void>;

/** One pass, in which a call that cannot be applied holds up no other. Every worker makes it at once, so it locks. */
export async function applyAll(outbox: Outbox, submit: Submit, mustStop: () => boolean): Promise<void> {
  const tables = await outbox.open();
  const faults: unknown[] = [];
  for (let after = 0, hasMore = true; hasMore && !mustStop(); ) {
    const page = await tables.page(after, pageSize);
    const targets = [...new Set(page.map(([, target]) => target))];
    await Promise.all(
      targets.map((target) =>
        applyTo([target], (job) => submit({ ...job, locks: true })).catch((error) => faults.push(error)),
      ),
    );
    after = page.at(-1)?.[0] ?? after;
    hasMore = page.length === pageSize;
  }
  if (faults.length > 0) throw faults[0];
}

/** But for those that have to wait for another transaction. */
export async function applyTo(targets: readonly string[], submit: Submit): Promise<void> {
  const unlessHeld = (error: unknown): void => {
    if (!(error instanceof IdsHeld)) throw error;
  };
  await Promise.all(targets.map((target) => submit(jobForTarget(target)).catch(unlessHeld)));
}
