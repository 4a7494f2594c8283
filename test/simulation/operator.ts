import { queueNames } from './deploys.js';
import { isInjected } from './faulty-store.js';
import type { Simulation } from './simulation.js';

/** Pauses and resumes queues, from any process. */
export class Operator {
  /** `isOpen` until it is acknowledged. One that has failed may still be committed. */
  readonly calls: { readonly name: string; readonly pauses: boolean; isOpen: boolean }[] = [];

  constructor(private readonly simulation: Simulation) {}

  pauseAtRandom(): void {
    const { world } = this.simulation;
    const name = world.random.pick(queueNames);
    this.call(name, true);
    if (world.random.chance(0.8)) world.after(world.random.pick([0, 30, 400]), () => this.call(name, false));
  }

  resumeAll(): void {
    for (const { name, isPaused } of this.simulation.ledger.queues.all) if (isPaused) this.call(name, false);
  }

  private call(name: string, pauses: boolean): void {
    const { world, ledger } = this.simulation;
    const process = this.simulation.anyProcess();
    const call = { name, pauses, isOpen: true };
    const rivals = this.calls.filter(({ isOpen }) => isOpen);
    const next = this.calls.push(call);
    process.after(0, async () => {
      world.note(pauses ? 'queue paused' : 'queue resumed', process.name, name);
      const queue = ledger.queues.named(name);
      const { removals } = queue;
      try {
        await process.host[pauses ? 'pauseQueue' : 'resumeQueue']({ name });
      } catch (error) {
        world.check(isInjected(error) || process.isStopping, 'fault', 'a call fails only as documented', name, error);
        return;
      }
      call.isOpen = false;
      const isUndone = [...rivals, ...this.calls.slice(next)].some((one) => one.name === name && one.pauses !== pauses);
      const isDone = queue.isPaused === pauses || isUndone || queue.removals > removals;
      world.check(isDone, 'promise 1', 'what was acknowledged is durable', call);
    });
  }
}
