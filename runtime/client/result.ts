import { formatDuration, optionToMillis } from '../data/duration.js';
import { ResultTimeout, WorkflowFailed } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Engine, InstanceRef, InstanceResult } from './engine.js';
import { checkOptions, checkSignal, quote } from './options.js';
import { withTimeLimit } from './time-limit.js';
import type { ResultOptions } from './types.js';

/** The instance's output. Throws `WorkflowFailed`, `ResultTimeout` or the signal's reason. */
export async function waitForOutput(engine: Engine, instance: InstanceRef, options?: ResultOptions): Promise<Json> {
  const result = await (options === undefined ? engine.result(instance) : waitWithin(engine, instance, options));
  if (result.status === 'Completed') return result.output;
  throw new WorkflowFailed(instance.id, result.status, result.error);
}

async function waitWithin(engine: Engine, instance: InstanceRef, options: ResultOptions): Promise<InstanceResult> {
  checkOptions(options, 'result', ['timeout', 'signal']);
  const { timeout } = options;
  const signal = checkSignal(options.signal);
  if (timeout === undefined) return engine.result(instance, signal);

  const millis = optionToMillis(timeout, 'timeout');
  const reason = (): Error =>
    new ResultTimeout(`Instance ${quote(instance.id)} has not ended within ${formatDuration(millis)}`);
  if (millis > 0) return withTimeLimit({ millis, reason, signal }, (limited) => engine.result(instance, limited));
  // No engine could answer in no time, so zero means: look once, and do not wait.
  const { result } = await engine.peek(instance);
  if (!result) throw reason();
  return result;
}
