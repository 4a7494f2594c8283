import type { Http, OAuth2, QueueUse, Schedule, Workflow } from '../model/project.js';
import type { Span, Token } from '../model/source.js';
import type { Boundary, Catch, Retry, RetryPolicy, Step } from '../model/step.js';
import type { Entry, Scalar, Value } from '../model/value.js';
import { stepsIn } from '../model/walk.js';
import { fieldsOf, heldIn } from '../steps/lookup.js';

/**
 * What stands under one key of a definition. Both the freezer and the comparison read a definition through these, so
 * no key can be frozen and yet escape the comparison.
 */
export type Part =
  | { readonly is: 'value'; readonly value: Value }
  | { readonly is: 'word'; readonly word: Scalar; readonly span?: Span }
  | { readonly is: 'names'; readonly names: readonly Token[] }
  | { readonly is: 'entries'; readonly entries: readonly Entry[] }
  | { readonly is: 'keys'; readonly parts: Parts; readonly span?: Span }
  | { readonly is: 'maps'; readonly maps: readonly Parts[]; readonly span?: Span }
  | { readonly is: 'steps'; readonly steps: readonly Step[] }
  | { readonly is: 'lists'; readonly lists: readonly NamedList[] };

/** A branch, a case or one clause of a `catch`. */
export interface NamedList {
  readonly name: Scalar;
  readonly span?: Span;
  readonly steps: readonly Step[];
}

/** By key, in the order in which they read best. A key that has its default is left out. */
export type Parts = Readonly<Record<string, Part | undefined>>;

export function partsOfStep(step: Step): Parts {
  return {
    id: name(step.writtenId),
    description: word(step.description),
    if: value(step.guard),
    stage: value(step.stage),
    ...partsOfKind(step),
    as: name(step.as),
    retry: retry(step.retry),
    compensateOn: word(step.compensate?.on, 'success'),
    compensate: steps(step.compensate?.steps),
    ...partsOfBoundary(step),
  };
}

/** `steps`, and what may stand beside it. */
export function partsOfBody(workflow: Workflow): Parts {
  return {
    steps: steps(workflow.steps),
    stopOnUndoFailure: word(workflow.stopOnUndoFailure, false),
    ...partsOfBoundary(workflow),
  };
}

/** How instances come to be. */
export function partsOfStart(workflow: Workflow): Parts {
  return { instanceId: value(workflow.instanceId), schedule: schedule(workflow.schedule) };
}

function partsOfKind(step: Step): Parts {
  // The kind's key stands even where it holds nothing.
  const parts: Record<string, Part | undefined> = { [step.kind]: word(null) };
  for (const field of fieldsOf(step)) {
    const held = heldIn(step, field);
    parts[field.key] = held === undefined ? parts[field.key] : field.part(held);
  }
  return parts;
}

function partsOfBoundary(boundary: Boundary): Parts {
  return {
    timeout: value(boundary.timeout),
    deadline: value(boundary.deadline),
    onTimeout: steps(boundary.onTimeout),
    catch: clauses(boundary.catch),
    finally: steps(boundary.finally),
  };
}

function clauses(caught: Catch | undefined): Part | undefined {
  if (!caught) return undefined;
  const lists = caught.byName.map((clause) => namedList(clause.name, clause.steps));
  return { is: 'lists', lists: caught.else ? [...lists, { name: 'else', steps: caught.else }] : lists };
}

/** A list of one policy is that policy. */
export function retry(policies: Retry | undefined): Part | undefined {
  if (!policies) return undefined;
  const [first] = policies;
  if (policies.length === 1) return { is: 'keys', parts: partsOfPolicy(first), span: first.span };
  return { is: 'maps', maps: policies.map(partsOfPolicy), span: first.span };
}

export function partsOfPolicy(policy: RetryPolicy): Parts {
  return {
    attempts: value(policy.attempts),
    delay: value(policy.delay),
    backoff: value(policy.backoff),
    maxDelay: value(policy.maxDelay),
    jitter: value(policy.jitter),
    only: names(policy.only),
    except: names(policy.except),
    whenExhausted: name(policy.hold),
  };
}

export function queue(use: QueueUse | undefined): Part | undefined {
  if (!use?.key && !use?.priority) return name(use?.name);
  const parts = { name: name(use.name), key: value(use.key), priority: value(use.priority) };
  return { is: 'keys', parts, span: use.name.span };
}

export function http(request: Http | undefined): Part | undefined {
  if (!request) return undefined;
  const errors = Object.fromEntries(request.errors.map(({ status, error }) => [status, name(error)]));
  const parts: Parts = {
    method: word(request.method),
    url: value(request.url),
    origins: value(request.origins),
    query: entries(request.query),
    headers: entries(request.headers),
    body: value(request.body),
    oauth2: oauth2(request.oauth2),
    responseType: word(request.responseType),
    responseCharset: word(request.responseCharset),
    errors: request.errors.length > 0 ? { is: 'keys', parts: errors } : undefined,
  };
  return { is: 'keys', parts, span: request.url.span };
}

function oauth2(given: OAuth2 | undefined): Part | undefined {
  if (!given) return undefined;
  const parts = {
    tokenUrl: value(given.tokenUrl),
    clientId: value(given.clientId),
    clientSecret: value(given.clientSecret),
    scope: value(given.scope),
    params: entries(given.params),
    clientAuth: word(given.clientAuth, 'basic'),
  };
  return { is: 'keys', parts, span: given.tokenUrl.span };
}

function schedule(given: Schedule | undefined): Part | undefined {
  if (!given) return undefined;
  const parts = {
    cron: name(given.cron),
    timezone: name(given.timezone),
    input: value(given.input),
    overlap: word(given.overlap, 'skip'),
  };
  return { is: 'keys', parts, span: given.span };
}

export function value(given: Value | undefined): Part | undefined {
  return given && { is: 'value', value: given };
}

function word(given: Scalar | undefined, byDefault?: Scalar): Part | undefined {
  return given === undefined || given === byDefault ? undefined : { is: 'word', word: given };
}

function name(token: Token | undefined): Part | undefined {
  return token && { is: 'word', word: token.value, span: token.span };
}

function names(tokens: readonly Token[] | undefined): Part | undefined {
  return tokens && { is: 'names', names: tokens };
}

function entries(given: readonly Entry[] | undefined): Part | undefined {
  return given && { is: 'entries', entries: given };
}

function steps(list: readonly Step[] | undefined): Part | undefined {
  return list && { is: 'steps', steps: list };
}

function namedList(token: Token<Scalar>, list: readonly Step[]): NamedList {
  return { name: token.value, span: token.span, steps: list };
}

/** The values in the parts, but for those of nested steps. */
export function valuesIn(parts: Parts): Value[] {
  return Object.values(parts).flatMap((part) => {
    if (part?.is === 'value') return [part.value];
    if (part?.is === 'entries') return part.entries.map((entry) => entry.value);
    if (part?.is === 'maps') return part.maps.flatMap(valuesIn);
    return part?.is === 'keys' ? valuesIn(part.parts) : [];
  });
}

/** The values of the steps, at any depth. */
export function valuesOfSteps(list: readonly Step[]): Value[] {
  return [...stepsIn([list])].flatMap((step) => valuesIn(partsOfStep(step)));
}

export function spanOf(part: Part | undefined): Span | undefined {
  switch (part?.is) {
    case 'value':
      return part.value.span;
    case 'names':
      return part.names[0]?.span;
    case 'word':
    case 'keys':
    case 'maps':
      return part.span;
    case 'steps':
      return part.steps[0]?.span;
    case 'lists':
      return part.lists[0]?.span;
    default:
      return undefined;
  }
}
