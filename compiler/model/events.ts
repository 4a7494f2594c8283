import { foldEventName } from '../../runtime/data/declarations.js';
import type { EventDeclaration, Workflow } from './project.js';
import type { Type } from './type.js';

/** An event or a request. */
export function eventOf(workflow: Workflow, name: string): EventDeclaration | undefined {
  return workflow.events.find((event) => foldEventName(event.name.value) === foldEventName(name));
}

export function nounOf({ reply }: EventDeclaration): 'event' | 'request' {
  return reply ? 'request' : 'event';
}

/** What its events and requests carry, in either direction. */
export function carriedTypesOf({ events }: Workflow): (Type | undefined)[] {
  return events.flatMap(({ payload, reply }) => [payload, reply?.output]);
}
