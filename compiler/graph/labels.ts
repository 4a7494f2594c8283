import type { DiagramNode } from '../../runtime/data/diagram.js';
import type { QueueUse, Workflow } from '../model/project.js';
import type { Boundary, Retry, RetryPolicy } from '../model/step.js';
import type { Value } from '../model/value.js';

type Texts = Pick<DiagramNode, 'label' | 'detail'>;

const longestText = 200;

export function startTextsOf({ name, version, schedule }: Workflow): Texts {
  const when = schedule ? [schedule.cron.value, schedule.timezone?.value ?? 'UTC'].join(' ') : undefined;
  return { label: name.value, detail: `version ${version}${when ? `, scheduled ${when}` : ''}` };
}

export function retryText(retry: Retry): string | undefined {
  if (retry.every(({ attempts, hold }) => show(attempts) === '1' && !hold)) return undefined;
  if (retry.length > 1) return `retry: ${retry.map(listedPolicyText).join('; ')}`;
  const [{ delay }] = retry;
  return `retry: ${policyText(retry[0], delay ? `, delay ${show(delay)}` : '')}`;
}

/** In a list, the errors are what tells one policy from another. */
function listedPolicyText(policy: RetryPolicy): string {
  return policyText(policy, policy.only ? ` for ${policy.only.map(({ value }) => value).join(', ')}` : '');
}

function policyText({ attempts, hold }: RetryPolicy, detail: string): string {
  const count = show(attempts);
  return `${count} ${count === '1' ? 'attempt' : 'attempts'}${detail}${hold ? ', then hold' : ''}`;
}

export function queueText({ name, key, priority }: QueueUse): string {
  return `queue: ${name.value}${key ? `, key ${show(key)}` : ''}${priority ? `, priority ${show(priority)}` : ''}`;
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
