/** One instance's activities, on several worker processes. */
import { strictEqual } from 'node:assert';
import { type ChildProcess, fork } from 'node:child_process';
import { checkedFan, millisOf } from './measure.js';
import { clientOn, openEngine, type StoreName } from './wfc.js';

const activities = 200;

/** The time of the fan-out. Its caller has no worker. */
export async function spreadMillis(store: StoreName, place: string, workers: number): Promise<number> {
  const children: ChildProcess[] = [];
  const engine = await openEngine(store, place);
  try {
    while (children.length < workers) {
      const child = fork(new URL('spread-worker.ts', import.meta.url), [store, place]);
      children.push(child);
      await nextMessage(child);
    }
    const contender = await clientOn(engine);
    const millis = await millisOf(() => checkedFan(contender, activities));
    const counts = await Promise.all(children.map((child) => nextMessage(child, 'stop')));
    console.error(`  Activities by worker: ${counts.join(', ')}`);
    strictEqual(
      counts.reduce((sum, count) => sum + count),
      activities,
    );
    return millis;
  } finally {
    for (const child of children) child.kill();
    await engine.close();
  }
}

function nextMessage(child: ChildProcess, question?: string): Promise<number> {
  return new Promise((resolve, reject) => {
    child.once('message', (count) => resolve(Number(count)));
    child.once('close', () => reject(new Error('A worker ended early')));
    if (question) child.send(question);
  });
}
