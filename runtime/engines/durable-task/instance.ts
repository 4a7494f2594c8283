import { stopped } from '../../client/endings.js';
import type { InstanceResult } from '../../client/engine.js';
import type { Json } from '../../data/json.js';
import { type Found, summarize } from '../delegated/found.js';
import { failed } from '../delegated/results.js';
import { type HubInstance, hubStatus } from './hub.js';
import { fromThrown, isStart, nameOf, type Published } from './wire.js';

export interface FoundOrchestration extends Found {
  readonly view: Published | undefined;
  readonly input: Json;
  /** Absent until it has ended. */
  readonly result: InstanceResult | undefined;
}

/** An orchestration that is not wfc's is read too, for it holds its id. */
export function readInstance(instance: HubInstance): FoundOrchestration {
  const input = parse(instance.input);
  const start = isStart(input) ? input : undefined;
  const view = start && (parse(instance.customStatus) as Published | undefined);
  const result = resultOf(instance);
  const facts = {
    id: start?.id ?? instance.id,
    workflow: nameOf(instance.name),
    parentId: start?.wfc.parentId ?? null,
    createdAt: instance.createdAt.getTime(),
    end: result && { ...result, at: instance.updatedAt.getTime() },
  };
  const obstacle = !result && view?.obstacle && { error: failed('InvalidData', view.obstacle).error };
  const summary = { ...summarize(facts, view), ...obstacle };
  return { summary, view, startedBy: start?.wfc.startedBy, input: start?.input ?? null, result };
}

function resultOf({ status, output, failure }: HubInstance): InstanceResult | undefined {
  switch (status) {
    case hubStatus.completed:
      return { status: 'Completed', output: (parse(output) as { output?: Json } | undefined)?.output ?? null };
    case hubStatus.failed: {
      const { status, error } = fromThrown(failure ?? '');
      return { status, error };
    }
    case hubStatus.terminated:
      return stopped('Terminated', String(parse(output) ?? ''));
    default:
      return undefined;
  }
}

/** The hub's own tools may have given plain text. */
function parse(text: string | undefined): unknown {
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    return text;
  }
}
