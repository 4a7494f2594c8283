/** What `wait` and `discard` share. */
import { quote } from '../../runtime/data/words.js';
import type { StepChecker } from '../check/step-checker.js';
import { constant } from '../emit/flow/scope.js';
import { call, type Doc, list } from '../emit/printer/doc.js';
import type { StepWriter } from '../emit/steps/step-writer.js';
import { show } from '../graph/labels.js';
import { nounOf } from '../model/events.js';
import type { EventDeclaration } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Type } from '../model/type.js';
import type { Value } from '../model/value.js';
import { namesOf } from '../parse/reading.js';
import * as field from './fields.js';

export interface EventSelection {
  /** With `isList`, they were written as a list, and each is seen as `{ name, data }`. */
  readonly events: { readonly names: readonly Token[]; readonly isList: boolean };
  readonly where?: Value;
}

type Selecting = EventSelection & { readonly kind: string };

export function selectionFields(key: string): field.Fields<EventSelection> {
  return {
    events: {
      key,
      schema: {
        title: "an event's name, or a list of them",
        type: ['string', 'array'],
        minItems: 1,
        items: field.reference('name'),
      },
      isRequired: true,
      isReadable: (node) => namesOf(node).length > 0,
      parse: (node) => ({ names: namesOf(node), isList: node.kind === 'list' }),
      part({ names, isList }) {
        const [only] = names;
        return isList || !only ? { is: 'names', names } : { is: 'word', word: only.value, span: only.span };
      },
      meaning: { namesEvents: true },
    },
    where: {
      ...field.optional(field.condition('where'), 'Takes only an event for which this holds. The payload is `event`.'),
      isAlwaysRead: true,
      values: { of: (where) => [where], check: (where, checker) => checker.value(where, 'event') },
      meaning: { isCondition: true, whenAbsent: 'true' },
    },
  };
}

export function checkSelection({ kind, events }: Selecting, checker: StepChecker): boolean {
  const listed = new Set<EventDeclaration>();
  for (const token of events.names) {
    const { value: name, span } = token;
    const event = checker.ownEvent(token);
    if (!event) continue;
    if (event.reply && kind === 'discard') checker.report('discarded-request', span, { name });
    else if (checker.isHandled(event)) checker.report('handled-event', span, { name, kind, what: nounOf(event) });
    else if (listed.has(event)) checker.report('needless-value', span, { message: `${quote(name)} is listed twice` });
    else listed.add(event);
  }
  return listed.size === events.names.length || checker.standIn();
}

/** The call of the runtime, and the type of the payload if there is only one. */
export function selectionCode(step: Selecting, writer: StepWriter): { code: Doc; payload: Type | undefined } {
  const method = writer.method(step.events.isList ? `${step.kind}Any` : step.kind);
  const { events, payload } = selectedEvents(step, writer);
  const filter = step.where ? writer.filter(step.where, constant('event', payload)) : [];
  return { code: call(method, events, ...filter), payload };
}

/** The argument that names them. */
export function selectedEvents(step: Selecting, writer: StepWriter): { events: Doc; payload: Type | undefined } {
  const { names, isList } = step.events;
  const events = names.map((name) => writer.unit.event(writer.workflow.name.value, name.value));
  const symbols = events.map(({ symbol }) => writer.use(symbol));
  return { events: isList ? list(symbols) : symbols, payload: isList ? undefined : events[0]?.declaration.payload };
}

export function selectionTexts({ events, where }: EventSelection): { label: string; detail: string | undefined } {
  return { label: events.names.map((name) => name.value).join(' or '), detail: where && `where ${show(where)}` };
}
