import { foldEventName } from '../../runtime/data/declarations.js';
import { referencesOf } from '../steps/lookup.js';
import type { EventDeclaration, Workflow } from './project.js';
import { stepsOf } from './walk.js';

/** The events that some wait takes by key, which can therefore be published. */
export function keyedEventsOf(workflow: Workflow): EventDeclaration[] {
  const names = [...stepsOf(workflow)].map(referencesOf).flatMap(({ events = [], isKeyed }) => (isKeyed ? events : []));
  const folded = new Set(names.map(({ value }) => foldEventName(value)));
  return workflow.events.filter(({ name }) => folded.has(foldEventName(name.value)));
}
