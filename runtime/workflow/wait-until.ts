import type { Link } from '../core/chain.js';
import type { Steps } from '../core/fiber.js';
import { Operation, type StepSite } from '../core/operation.js';
import type { Condition } from '../core/scheduler.js';
import type { Signal } from '../core/signals.js';
import type { Waiting } from '../data/status.js';

/** Its result is the error that the condition threw, if any. */
class ConditionWait extends Operation<Signal | undefined> implements Condition {
  private place: Link<Condition> | undefined;

  constructor(
    site: StepSite,
    private readonly holds: () => boolean,
  ) {
    super(site);
  }

  waiting(): Waiting[] {
    return [this.describe('condition')];
  }

  check(): boolean {
    const { run, fiber } = this.site;
    let failure: Signal | undefined;
    try {
      run.scheduler.current = fiber;
      if (!this.holds()) return false;
    } catch (thrown) {
      failure = run.toSignal(thrown);
    }
    this.settle(failure);
    return true;
  }

  protected request(): void {
    this.place ??= this.site.run.scheduler.conditions.append(this);
  }

  protected override close(): void {
    if (this.place) this.site.run.scheduler.conditions.remove(this.place);
    super.close();
  }
}

export function* waitUntil(site: StepSite, holds: () => boolean): Steps {
  site.run.countStep(site.key);
  if (holds()) return;
  const failure = yield* new ConditionWait(site, holds).result();
  if (failure) throw failure;
}
