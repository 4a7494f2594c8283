import { Worker } from 'node:worker_threads';

/** A file whose time of modification is a counter. That takes no disk space, and no descriptor. */
export interface Heartbeat {
  readonly path: string;
  /** For making the file and its folder again, if they are deleted. */
  readonly folder: string;
  readonly folderMode: number;
  readonly uid: number;
  readonly gid: number;
}

/**
 * The thread's program. It is text, so that no bundler can leave it behind. The counter moves in steps of 2 s, which
 * every file system can tell apart. A file is made again only at the second miss, when `rm -r` is done with its folder.
 */
const program = `
const fs = require('node:fs');
let beats = [];
let timer;
let count = 0;
let missed = new Set();
const start = Math.floor(Date.now() / 1000);
function attempt(work) {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
function restore({ path, folder, folderMode, uid, gid }) {
  attempt(() => {
    fs.mkdirSync(folder, folderMode);
    fs.chmodSync(folder, folderMode);
    fs.lchownSync(folder, process.geteuid() === 0 ? uid : -1, gid);
  });
  attempt(() => fs.closeSync(fs.openSync(path, 'wx')));
}
function beat() {
  const time = start - 2 * (++count % 1000);
  const missing = beats.filter(({ path }) => !attempt(() => fs.lutimesSync(path, time, time)));
  for (const each of missing) if (missed.has(each.path)) restore(each);
  missed = new Set(missing.map(({ path }) => path));
}
require('node:worker_threads').parentPort.on('message', (all) => {
  beats = all;
  timer = all.length > 0 ? (timer ?? setInterval(beat, 500)) : clearInterval(timer);
});`;

/** Each with what to do if the thread fails. */
const beating = new Map<Heartbeat, () => void>();
let thread: Worker | undefined;

/** Raises the counter twice a second from a thread that all workers share. Gives a function that stops it. */
export function startHeartbeat(heartbeat: Heartbeat, onFailure: () => void): () => void {
  beating.set(heartbeat, onFailure);
  try {
    thread ??= startThread();
    thread.postMessage([...beating.keys()]);
  } catch {
    fail();
  }
  return () => {
    if (beating.delete(heartbeat)) thread?.postMessage([...beating.keys()]);
  };
}

function startThread(): Worker {
  // With the process's options or environment, it would load whatever the process preloads.
  const worker = new Worker(program, {
    eval: true,
    execArgv: [],
    env: {},
    stdout: true,
    stderr: true,
    resourceLimits: { maxYoungGenerationSizeMb: 1, maxOldGenerationSizeMb: 32, stackSizeMb: 1 },
  });
  // An `exit` follows every error.
  worker.on('error', () => {}).on('exit', fail);
  worker.unref();
  return worker;
}

function fail(): void {
  thread = undefined;
  for (const onFailure of beating.values()) onFailure();
  beating.clear();
}
