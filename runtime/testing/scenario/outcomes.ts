/** Holds what the client made of a line of a script against what the line expects. */
import { RequestFailed, RequestTimeout } from '../../client/asking.js';
import { formatDuration } from '../../data/duration.js';
import { isSameJson, matches } from '../matching.js';
import type { Finding, LineOf, ScriptLine } from './case.js';
import { describeError, show } from './show.js';

export type AskOutcome = { readonly reply: unknown } | { readonly refusal: Error };

export function toError(error: unknown): Error {
  return error instanceof Error ? error : new Error(String(error));
}

export function explainRefusal({ name, message }: Error): string {
  return `${name}: ${message}`;
}

export function compareRefusal(line: ScriptLine, refusal: Error | undefined): Finding[] {
  if (refusal?.name === line.refused) return [];
  const expected = line.refused ?? 'no refusal; write "refused: ErrorName" on the line if one is meant';
  return [
    refusal
      ? finding(line, 'was refused', expected, explainRefusal(refusal))
      : finding(line, 'was not refused', expected, 'no refusal'),
  ];
}

export function compareDelivery(line: LineOf<'publish'>, to: string | null): Finding[] {
  const { deliveredTo = to, delivered = deliveredTo !== null } = line;
  if (deliveredTo === to && delivered === (to !== null)) return [];
  const describe = (id: string | null): string =>
    id === null ? 'kept, as nothing waits for its key' : `delivered to ${id}`;
  const expected = line.deliveredTo === undefined && delivered ? 'delivered' : describe(delivered ? deliveredTo : null);
  return [finding(line, `of ${line.event} did not go as expected`, expected, describe(to))];
}

export function compareAnswer(line: LineOf<'ask'>, outcome: AskOutcome): Finding[] {
  if (isExpected(line, outcome)) return [];
  const expected = expectationOf(line) ?? `a reply; write ${keysFor(outcome)} on the line if this is meant`;
  return [finding(line, `of ${line.request} did not go as expected`, expected, describeOutcome(outcome))];
}

/** For a request that is still open when its case stops. */
export function unanswered(line: LineOf<'ask'>): Finding[] {
  const expected = expectationOf(line);
  if (expected === undefined) return [];
  return [finding(line, `of ${line.request} had no answer when the case stopped`, expected, 'none by "stopAt"')];
}

export function describeOutcome(outcome: AskOutcome): string {
  if ('reply' in outcome) return `the reply ${show(outcome.reply)}`;
  const { refusal } = outcome;
  if (refusal instanceof RequestFailed)
    return `the error ${describeError(refusal.error)}${describeTaken(refusal.taken)}`;
  return refusal instanceof RequestTimeout ? refusal.name + describeTaken(refusal.taken) : explainRefusal(refusal);
}

function isExpected({ reply, refused, error, taken }: LineOf<'ask'>, outcome: AskOutcome): boolean {
  if ('reply' in outcome) return refused === undefined && (reply === undefined || isSameJson(reply, outcome.reply));
  const { refusal } = outcome;
  const has = (field: string, pattern: unknown): boolean =>
    pattern === undefined || matches(pattern, Reflect.get(refusal, field));
  return refusal.name === refused && has('error', error) && has('taken', taken);
}

function expectationOf({ reply, refused, error, taken }: LineOf<'ask'>): string | undefined {
  if (refused === undefined) return reply === undefined ? undefined : describeOutcome({ reply });
  return (error === undefined ? refused : `the error ${show(error)}`) + describeTaken(taken);
}

function keysFor(outcome: AskOutcome): string {
  const refusal = 'refusal' in outcome ? outcome.refusal : undefined;
  return refusal instanceof RequestFailed ? `"error: ${refusal.error.name}"` : `"refused: ${refusal?.name}"`;
}

function describeTaken(taken: boolean | undefined): string {
  return taken === undefined ? '' : ` (${taken ? 'taken' : 'not taken'})`;
}

function finding(line: ScriptLine, what: string, expected: string, actual: string): Finding {
  const message = `At ${formatDuration(line.at)}, the ${line.kind === 'action' ? line.action : line.kind} ${what}`;
  return { place: line.place, message, expected, actual };
}
