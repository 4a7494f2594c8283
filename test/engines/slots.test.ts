import { expect, it } from 'vitest';
import { Slots } from '../../runtime/engines/delegated/slots.js';
import { ActivitySlotSupplier } from '../../runtime/engines/temporal/tuner.js';

const never = new AbortController().signal;

it('gives slots in order, and none to a waiter that has given up', async () => {
  const slots = new Slots(1);
  const leaving = new AbortController();
  const granted = [];
  expect(slots.tryAcquire()).toBe(true);
  const waits = [leaving.signal, never, never].map(async (signal, index) => {
    if (await slots.acquire(signal)) granted.push(index);
  });
  leaving.abort();
  slots.release();
  await Promise.all(waits.slice(0, 2));
  expect([granted, slots.tryAcquire()]).toEqual([[1], false]);
  slots.release();
  await waits[2];
  expect(granted).toEqual([1, 2]);
});

it("takes back, once, every slot that Temporal's worker had when it stopped", async () => {
  const slots = new Slots(1);
  const supplier = new ActivitySlotSupplier(slots);
  const permit = await supplier.reserveSlot({}, never);
  const late = supplier.reserveSlot({}, never);
  supplier.close();
  await late;
  supplier.releaseSlot({ permit });
  expect([slots.tryAcquire(), slots.tryAcquire()]).toEqual([true, false]);
});
