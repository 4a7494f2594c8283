import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

const { increment } = proxyActivities<{ increment(input: number): Promise<number> }>({ startToCloseTimeout: '5m' });

export async function row(from: number, steps: number): Promise<number> {
  let value = from;
  for (let step = 0; step < steps; step++) value = await increment(value);
  return value;
}

export async function signal(from: number): Promise<number> {
  let added: number | undefined;
  setHandler(defineSignal<[number]>('Go'), (payload) => {
    added = payload;
  });
  const first = await increment(from);
  await condition(() => added !== undefined);
  return increment(first + (added ?? Number.NaN));
}

export async function fan(count: number): Promise<number> {
  const results = await Promise.all(Array.from({ length: count }, (_, item) => increment(item)));
  return results.reduce((sum, result) => sum + result, 0);
}
