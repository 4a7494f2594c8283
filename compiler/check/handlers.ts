import type { EventDeclaration, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Step } from '../model/step.js';
import { bodiesOf } from '../model/walk.js';
import { kindOf } from '../steps/lookup.js';
import { type Checking, findEvent } from './declarations.js';

const modifiers = ['stage', 'finally', 'catch', 'timeout', 'deadline', 'retry', 'compensate'] as const;

/** The events that have a handler. Reports each handler that has no event, or does more than a handler may. */
export function handledEvents(workflow: Workflow, checking: Checking): Set<EventDeclaration> {
  const handled = new Map<EventDeclaration, Token>();
  for (const handler of workflow.handlers) {
    const event = findEvent(handler.event, workflow, checking);
    const first = event && handled.get(event);
    if (first) {
      const { value: name, span } = handler.event;
      checking.report('duplicate-name', span, { what: 'handler', name, first: checking.notes.placeOf(first.span) });
    }
    if (event && !first) handled.set(event, handler.event);
    if (!areImmediate(handler.steps, checking) || !event || first) checking.repairs.remove(handler);
  }
  return new Set(handled.keys());
}

function areImmediate(steps: readonly Step[], checking: Checking): boolean {
  return steps.map((step) => isImmediate(step, checking)).every(Boolean);
}

function isImmediate(step: Step, checking: Checking): boolean {
  const isAllowed = kindOf(step).parse.isAllowedInHandler;
  const key = isAllowed ? modifiers.find((modifier) => step[modifier]) : step.kind;
  if (key && !step.invalid) checking.report('not-in-handler', checking.notes.keyOf(step, key) ?? step.span, { key });
  return isAllowed && areImmediate(bodiesOf(step).flat(), checking) && !key;
}
