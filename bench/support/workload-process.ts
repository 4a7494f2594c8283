// One workload on one engine, in a process of its own.
import { sendAndExit } from './measure.js';
import { type EngineName, type WorkloadName, workloads } from './workloads.js';

const [workload, engine, place = '', seconds] = process.argv.slice(2);
sendAndExit({ value: await workloads[workload as WorkloadName].measure(engine as EngineName, place, Number(seconds)) });
