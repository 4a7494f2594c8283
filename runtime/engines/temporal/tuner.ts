import type { ActivitySlotInfo, CustomSlotSupplier, SlotPermit, TunerHolder } from '@temporalio/worker';
import type { Slots } from '../delegated/slots.js';

/**
 * Gives the SDK a worker's own slots. It reserves one before each poll, so a worker that is full of timed-out functions
 * leaves further tasks to other workers.
 */
export class ActivitySlotSupplier implements CustomSlotSupplier<ActivitySlotInfo> {
  readonly type = 'custom';
  private readonly permits = new Set<SlotPermit>();
  private isClosed = false;

  constructor(private readonly slots: Slots) {}

  async reserveSlot(_context: unknown, signal: AbortSignal): Promise<SlotPermit> {
    if (!(await this.slots.acquire(signal))) throw signal.reason;
    return this.newPermit();
  }

  tryReserveSlot(): SlotPermit | null {
    return this.slots.tryAcquire() ? this.newPermit() : null;
  }

  markSlotUsed(): void {}

  releaseSlot({ permit }: { permit: SlotPermit }): void {
    if (this.permits.delete(permit)) this.slots.release();
  }

  /** A permit that is granted as the SDK shuts down is never given back, and the worker may be started again. */
  close(): void {
    this.isClosed = true;
    for (const permit of this.permits) this.releaseSlot({ permit });
  }

  private newPermit(): SlotPermit {
    const permit = {};
    if (this.isClosed) this.slots.release();
    else this.permits.add(permit);
    return permit;
  }
}

/** A tuner must name every kind of task. The others have the SDK's defaults. */
export function tunerWith(activityTaskSlotSupplier: ActivitySlotSupplier): TunerHolder {
  return {
    activityTaskSlotSupplier,
    workflowTaskSlotSupplier: { type: 'fixed-size', numSlots: 40 },
    localActivityTaskSlotSupplier: { type: 'fixed-size', numSlots: 100 },
    nexusTaskSlotSupplier: { type: 'fixed-size', numSlots: 100 },
  };
}
