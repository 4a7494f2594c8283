import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { createHandler } from '../../runtime/http/handler.js';
import { recordingLogger } from '../host/support.js';

export function closing(resource) {
  onTestFinished(async () => void (await resource.close()));
  return resource;
}

/** Gives a function that asks for a path of the engine's HTTP API. */
export function served(engine, logger = recordingLogger()) {
  const handler = createHandler(engine, { workflows: [], contracts: [] }, { token: 'token', logger });
  return (path) => handler(new Request(`http://localhost${path}`, { headers: { authorization: 'Bearer token' } }));
}

export function healthOf(engine, logger = recordingLogger()) {
  const get = served(engine, logger);
  return async () => (await get('/healthz')).status;
}

export async function idsIn(engine) {
  return (await engine.list({}, { limit: 1000 })).instances.map(({ id }) => id).sort();
}

/** Permissions do not bind root. */
export async function withoutPrivilege(work) {
  const user = process.geteuid();
  process.seteuid(user || 'nobody');
  try {
    return await work();
  } finally {
    process.seteuid(user);
  }
}

/** Runs `store-process.ts`. */
export function storeProcess(...args) {
  const script = fileURLToPath(new URL('store-process.ts', import.meta.url));
  const child = spawn(process.execPath, ['--import', 'tsx', script, ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const kill = () => {
    child.kill('SIGKILL');
    return exited;
  };
  onTestFinished(async () => void (await kill()));
  return { child, exited, kill, ready: once(child.stdout, 'data') };
}
