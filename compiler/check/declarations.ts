import { foldEventName } from '../../runtime/data/declarations.js';
import { didYouMean } from '../../runtime/data/words.js';
import { nounOf } from '../model/events.js';
import type {
  ActivityDeclaration,
  ErrorDeclaration,
  EventDeclaration,
  Namespace,
  QueueDeclaration,
  TypeDeclaration,
  Workflow,
} from '../model/project.js';
import type { Token } from '../model/source.js';
import { identifier, isPrimitive } from '../parse/type-syntax.js';
import { Table, type Tools } from './table.js';
import { builtInErrors, errorOfAsk } from './vocabulary.js';

/** What is at hand while one namespace is checked. */
export interface Checking extends Tools {
  readonly types: Table<TypeDeclaration>;
  readonly errors: Table<ErrorDeclaration>;
  readonly activities: Table<ActivityDeclaration>;
  readonly workflows: Table<Workflow>;
  readonly queues: Table<QueueDeclaration>;
  eventsOf(workflow: Workflow): Table<EventDeclaration>;
}

export function notAnIdentifier(name: string): string | undefined {
  return identifier.test(name)
    ? undefined
    : 'a name has only letters, digits, _ and $, and does not start with a digit';
}

function notATypeName(name: string): string | undefined {
  return isPrimitive(name) || name === 'true' || name === 'false' ? 'it is a built-in type' : notAnIdentifier(name);
}

function notAnErrorName(name: string): string | undefined {
  if (name === 'else') return 'in a "catch", it stands for all other errors';
  return builtInErrors.includes(name) && name !== errorOfAsk ? 'it is a built-in error' : notAnIdentifier(name);
}

function notALabel(name: string, owner: string): string | undefined {
  const isAllowed = identifier.test(name.replace(/(?<=.)[-.]/g, '_'));
  return isAllowed ? undefined : `${owner}'s name has only letters, digits, _, $, - and ., and starts with a letter`;
}

function notAnEventName(name: string): string | undefined {
  return notALabel(name, 'an event');
}

function notAQueueName(name: string): string | undefined {
  // It would pass for a queue, and leave the one above it without its limit.
  return name === 'perKey' ? 'it is a key of a queue; indent it further than that' : notALabel(name, 'a queue');
}

export function declare(namespace: Namespace, tools: Tools): Checking {
  const events = new Map<Workflow, Table<EventDeclaration>>();
  return {
    ...tools,
    types: new Table(namespace.types, { what: 'type', objection: notATypeName }, tools),
    errors: new Table(namespace.errors, { what: 'error', objection: notAnErrorName }, tools),
    activities: new Table(namespace.activities, { what: 'activity', objection: notAnIdentifier }, tools),
    workflows: new Table(namespace.workflows, { what: 'workflow', objection: notAnIdentifier }, tools),
    queues: new Table(namespace.queues ?? [], { what: 'queue', objection: notAQueueName }, tools),
    eventsOf(workflow) {
      const naming = { what: nounOf, objection: notAnEventName, fold: foldEventName };
      const table = events.get(workflow) ?? new Table(workflow.events, naming, tools);
      events.set(workflow, table);
      return table;
    },
  };
}

export function findActivity({ value: name, span }: Token, checking: Checking): ActivityDeclaration | undefined {
  const { activities, workflows, report } = checking;
  if (activities.lacks(name)) {
    const help = workflows.get(name) ? 'it is a workflow; use "run" for a child' : activities.suggest(name);
    report('unknown-activity', span, { name, help });
  }
  return activities.get(name);
}

export function findWorkflow({ value: name, span }: Token, checking: Checking): Workflow | undefined {
  const { activities, workflows, report } = checking;
  if (workflows.lacks(name)) {
    const help = activities.get(name) ? 'it is an activity; use "call"' : workflows.suggest(name);
    report('unknown-workflow', span, { name, help });
  }
  return workflows.get(name);
}

export function findEvent(
  { value: name, span }: Token,
  owner: Workflow,
  checking: Checking,
): EventDeclaration | undefined {
  const events = checking.eventsOf(owner);
  if (events.lacks(name)) {
    const help = /^\d+\s*[a-z]+$/.test(name) ? 'to wait for a time, use "sleep"' : events.suggest(name);
    checking.report('unknown-event', span, { name, workflow: owner.name.value, help });
  }
  return events.get(name);
}

/** For `send`. */
export function findPlainEvent(name: Token, owner: Workflow, checking: Checking): EventDeclaration | undefined {
  const event = findEvent(name, owner, checking);
  if (!event?.reply) return event;
  const help = 'it is a request; use "ask"';
  checking.report('unknown-event', name.span, { name: name.value, workflow: owner.name.value, help });
  return undefined;
}

/** `ifEvent` says what to do where the name is that of an event. */
export function findRequest(
  { value: name, span }: Token,
  owner: Workflow,
  ifEvent: string,
  checking: Checking,
): EventDeclaration | undefined {
  const events = checking.eventsOf(owner);
  const found = events.get(name);
  if (found?.reply) return found;
  if (found || events.lacks(name)) {
    const requests = events.names().filter((other) => events.get(other)?.reply);
    const help = found ? `it is an event; ${ifEvent}` : didYouMean(name, requests);
    checking.report('unknown-request', span, { name, workflow: owner.name.value, help });
  }
  return undefined;
}

/** For the places that raise an error, where a built-in one cannot be named. */
export function findDeclaredError(
  { value: name, span }: Token,
  { errors, report }: Checking,
): ErrorDeclaration | undefined {
  if (errors.lacks(name)) {
    const builtIn = 'a built-in error is raised only by the runtime; declare one of your own under "errors"';
    report('unknown-error', span, { name, help: builtInErrors.includes(name) ? builtIn : errors.suggest(name) });
  }
  return errors.get(name);
}

/** Whether a `catch` can name this error. */
export function isCatchable({ value: name, span }: Token, { errors, report }: Checking): boolean {
  if (builtInErrors.includes(name)) return true;
  if (errors.lacks(name)) {
    const help = /^cancel/i.test(name)
      ? 'cancellation cannot be caught; use "finally", in which "outcome" is \'cancelled\''
      : errors.suggest(name, [...builtInErrors, 'else']);
    report('unknown-error', span, {
      name,
      help: help ?? 'declare it under "errors"; steps for every error are a list, each with "- "',
    });
  }
  return errors.get(name) !== undefined;
}
