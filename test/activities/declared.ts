import { afterEach, vi } from 'vitest';
import { callActivity } from '../../runtime/activities/call-activity.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { build } from '../support/build.js';

/** Compiles some activities, and gives a function that starts one attempt of one, as every engine does. */
export async function declared(definitions: string) {
  afterEach(() => {
    vi.unstubAllEnvs();
    vi.useRealTimers();
  });
  const declarations = Object.values(await (await build(definitions)).load('declarations'));
  const errors = declarations.filter((each) => typeof each === 'object' && !each.http && each.name);
  const activity = (name: string) => declarations.find((each) => each.http && each.name === name);
  const start = (name: string, input = null, attemptTimeout = undefined) => {
    const scheduled = { step: name, key: name, input, attempt: 1, attemptTimeout };
    const call = { instanceId: 'i', runId: 'r', scheduled, activity: activity(name), errors };
    return callActivity(call, { functions: {}, limits: defaultLimits, clock: { now: () => 0, at: () => () => {} } });
  };
  return { activity, start, call: (name: string, input?) => start(name, input).outcome };
}

export function stubEnv(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}
