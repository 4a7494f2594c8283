import type { DiagramNode } from '../../runtime/data/diagram.js';
import type { Workflow } from '../model/project.js';
import type { Boundary, Retry, Step } from '../model/step.js';
import type { Value } from '../model/value.js';

type Texts = Pick<DiagramNode, 'label' | 'detail'>;

const longestText = 200;

/** What a step's box says beside its kind. */
export function textsOf(step: Step): Texts {
  switch (step.kind) {
    case 'call':
      return { label: step.activity.value };
    case 'run':
      return { label: step.workflow.value, detail: step.detach ? 'detached' : undefined };
    case 'wait':
    case 'discard':
      return {
        label: step.events.map((event) => event.value).join(' or '),
        detail: step.where && `where ${show(step.where)}`,
      };
    case 'waitUntil':
    case 'if':
    case 'while':
      return { label: show(step.condition) };
    case 'sleep':
      return { label: show(step.duration) };
    case 'sleepUntil':
      return { label: show(step.time) };
    case 'send':
      return { label: step.event.value, detail: `to ${step.workflow.value} ${show(step.to)}` };
    case 'switch':
      return { label: show(step.value) };
    case 'forEach':
      return {
        label: `${step.item.value} in ${show(step.in)}`,
        detail: step.concurrency && `${show(step.concurrency)} at a time`,
      };
    case 'let':
    case 'set':
      return { label: step.entries.map((entry) => entry.key.value).join(', ') };
    case 'return':
    case 'continueAsNew':
      return { label: step.value && show(step.value) };
    case 'fail':
      return step.error ? { label: step.error.value, detail: show(step.message) } : { label: show(step.message) };
    case 'log':
    case 'stage':
      return { label: show(step.text) };
    default:
      return { label: step.writtenId?.value };
  }
}

export function startTextsOf({ name, version, schedule }: Workflow): Texts {
  const when = schedule ? [schedule.cron.value, schedule.timezone?.value ?? 'UTC'].join(' ') : undefined;
  return { label: name.value, detail: `version ${version}${when ? `, scheduled ${when}` : ''}` };
}

export function retryText({ attempts, delay }: Retry): string | undefined {
  const count = show(attempts);
  if (count === '1') return undefined;
  return `retry: ${count} attempts${delay ? `, delay ${show(delay)}` : ''}`;
}

export function timeoutText({ timeout, deadline }: Boundary): string | undefined {
  if (timeout) return `timeout ${show(timeout)}`;
  return deadline && `deadline ${show(deadline)}`;
}

/** A value much as the author wrote it. */
export function show(value: Value): string {
  switch (value.kind) {
    case 'expression':
      return value.code.trim();
    case 'literal':
      return String(value.value);
    case 'template':
      return value.parts.map((part) => (typeof part === 'string' ? part : `{${show(part)}}`)).join('');
    case 'list':
      return `[${value.items.map(show).join(', ')}]`;
    case 'map':
      return `{ ${value.entries.map(({ key, value }) => showEntry(key.value, value)).join(', ')} }`;
  }
}

/** Of a map, the literals are what tells one `return` from another. */
function showEntry(key: string, value: Value): string {
  return value.kind === 'literal' ? `${key}: ${show(value)}` : key;
}

/** Leaves out what XML forbids, and what would steer a terminal or reorder the text around it. */
export function withoutControls(text: string): string {
  return text.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]/gu, ' ');
}

/** One line of bounded length. */
export function tidy(text: string): string {
  const characters = [...withoutControls(text).replace(/\s+/g, ' ').trim()];
  return characters.length > longestText ? `${characters.slice(0, longestText - 1).join('')}…` : characters.join('');
}
