import type { Answer } from '../core/history.js';
import type { ErrorRecord } from '../data/status.js';
import type { InstanceResult } from './engine.js';

export type Unsuccessful = Exclude<InstanceResult, { status: 'Completed' }>;

export function stopped(status: 'Cancelled' | 'Terminated', reason?: string): Unsuccessful {
  return { status, error: { name: status, message: reason ?? '', step: '', data: null } };
}

export function answerForParent(key: string, childId: string, result: InstanceResult): Answer {
  if (result.status === 'Completed') return { type: 'ChildCompleted', key, output: result.output };
  if (result.status === 'Failed') return { type: 'ChildFailed', key, error: result.error };
  return { type: 'ChildFailed', key, error: childStopped(childId, result.error) };
}

function childStopped(id: string, { name, message }: ErrorRecord): Omit<ErrorRecord, 'step'> {
  const what = `The child ${JSON.stringify(id)} was ${name.toLowerCase()}`;
  return { name: 'ChildStopped', message: message ? `${what}: ${message}` : what, data: null };
}
