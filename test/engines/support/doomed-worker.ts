/** A worker that is there to be killed. It reports each call, and never answers those that it is told to hold. */
import { pathToFileURL } from 'node:url';
import { observedActivities } from './activities.js';

const { directory, engine, held } = JSON.parse(process.argv[2]);
const [subpath, factory, ...parameters] = engine;
const { createWorker } = await import(pathToFileURL(`${directory}/worker.ts`).href);
const open = (await import(`wfc/${subpath}`))[factory];

const activities = observedActivities(async (call) => {
  const isHeld = held.includes(`${call.instanceId} ${call.activity}`);
  await new Promise((sent) => process.send({ call, isHeld }, sent));
  if (isHeld) await new Promise(() => undefined);
});
process.on('disconnect', () => process.exit());
await createWorker(open(...parameters), activities).start();
