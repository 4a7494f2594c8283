/** From what a caller gave, which may be anything, to what an engine takes. A mistake throws `InvalidData`. */
import { type Contract, type EventDeclaration, findEvent, type Signature } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import { checkInstanceId } from '../data/instance-id.js';
import { type Json, toJson } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { defaultAskTimeout, defaultKeep } from './calls/protocol.js';
import type { AskRequest, PublishRequest, RaiseRequest, StartRequest } from './engine.js';
import {
  checkBy,
  checkDuration,
  checkFields,
  checkLabel,
  checkOptions,
  checkText,
  checkTime,
  quote,
} from './options.js';
import { accepts, refusal } from './payload.js';
import type { AskOptions, PublishOptions, RaiseOptions, StartOptions } from './types.js';

export type Unchecked<Options> = { readonly [Name in keyof Options]?: unknown };

/** The newest of `versions` that takes the input, and the input as it is stored. */
export function checkInput(versions: Contract, given: unknown, limits: Limits): { signature: Signature; input: Json } {
  const subject = `The input of ${versions[0].name}`;
  const input = toJson(given, subject, limits);
  const signature = versions.find((version) => accepts(version.input, input));
  if (!signature) throw refusal(versions[0].input, input, subject);
  return { signature, input: signature.input ? input : null };
}

/** The input may be that of any of `versions`. */
export function toStartRequest(
  versions: Contract,
  given: unknown,
  options: Unchecked<StartOptions>,
  limits: Limits,
): StartRequest {
  checkOptions(options, 'start', ['id', 'startAt', 'ifExists', 'by', 'transaction']);
  const { id, startAt, ifExists } = options;
  if (ifExists !== undefined && ifExists !== 'use' && ifExists !== 'replace') {
    throw new InvalidData(`ifExists must be 'use' or 'replace'`);
  }
  const { signature, input } = checkInput(versions, given, limits);
  const request: StartRequest = {
    id: id === undefined ? defaultId(signature, input) : checkInstanceId(id),
    input,
    startAt: startAt === undefined ? undefined : checkTime(startAt, 'startAt'),
    ifExists,
    by: byOf(options),
  };
  return withTransaction(request, options);
}

function defaultId(signature: Signature, input: Json): string {
  if (!signature.instanceId) return timeOrderedUuid();
  try {
    return checkInstanceId(signature.instanceId(input));
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new InvalidData(`The instanceId of ${signature.name} gives no id for this input. ${reason}`, { cause });
  }
}

/** Version 7. New ids then share a page of the database's index, where random ones would each dirty their own. */
function timeOrderedUuid(): string {
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${crypto.randomUUID().slice(15)}`;
}

interface Given {
  readonly name: unknown;
  readonly payload: unknown;
}

export function toRaiseRequest(
  contract: Contract,
  event: Given & { readonly id: string },
  options: Unchecked<RaiseOptions>,
  limits: Limits,
): RaiseRequest {
  const id = checkInstanceId(event.id);
  checkOptions(options, 'raise', ['eventId', 'by', 'transaction']);
  const eventId = checkOptionalId(options.eventId, 'eventId', limits);
  const { name, data } = checkEvent(contract, 'raise', event, limits);
  return withTransaction({ id, name, data, eventId, by: byOf(options) }, options);
}

export function toAskRequest(
  contract: Contract,
  request: Given & { readonly id: string },
  options: Unchecked<AskOptions>,
  limits: Limits,
): AskRequest {
  const id = checkInstanceId(request.id);
  checkOptions(options, 'ask', ['timeout', 'requestId', 'by']);
  const requestId = checkOptionalId(options.requestId, 'requestId', limits);
  const timeout = options.timeout === undefined ? defaultAskTimeout : checkDuration(options.timeout, 'timeout');
  const { name, data } = checkEvent(contract, 'ask', request, limits);
  return { id, name, data, requestId, timeout, by: byOf(options) };
}

export function toPublishRequest(
  contract: Contract,
  event: Given,
  options: Unchecked<PublishOptions>,
  limits: Limits,
): PublishRequest {
  const { name, data } = checkEvent(contract, 'publish', event, limits);
  checkOptions(options, 'publish', ['key', 'eventId', 'keep', 'by', 'transaction']);
  const key = checkOptionalId(options.key, 'key', limits);
  if (key === undefined) throw new InvalidData(`To publish ${name} takes the option key`);
  const eventId = checkOptionalId(options.eventId, 'eventId', limits);
  const keep = options.keep === undefined ? defaultKeep : checkDuration(options.keep, 'keep');
  return withTransaction({ name, data, key, eventId, keep, by: byOf(options) }, options);
}

/** `orStart` is as the API takes it. */
export function withStart<Request>(contract: Contract, request: Request, orStart: unknown, limits: Limits): Request {
  if (orStart === undefined) return request;
  const { input } = checkInput(contract, checkFields(orStart, 'orStart', ['input']).input, limits);
  return { ...request, orStart: { input } };
}

function byOf({ by }: { readonly by?: unknown }): string | undefined {
  return by === undefined ? by : checkBy(by);
}

function checkOptionalId(value: unknown, option: string, limits: Limits): string | undefined {
  if (value === '') throw new InvalidData(`${option} must not be empty`);
  return value === undefined ? undefined : checkLabel(value, option, limits);
}

/** Even `undefined` is refused: the call would happen whatever became of the transaction that was meant. */
function withTransaction<Request>(request: Request, options: { readonly transaction?: unknown }): Request {
  if (!('transaction' in options)) return request;
  const { transaction } = options;
  if (typeof Object(transaction).query === 'function') return { ...request, transaction };
  throw new InvalidData('transaction must be a pg client inside BEGIN. For a call that has none, leave the option out');
}

type Verb = 'raise' | 'ask' | 'publish';

const takenBy: Readonly<Record<Verb, readonly [noun: string, takes: (event: EventDeclaration) => unknown]>> = {
  raise: ['event', ({ reply }) => !reply],
  ask: ['request', ({ reply }) => reply],
  publish: ['keyed event', ({ reply, isKeyed }) => isKeyed && !reply],
};

/** It may be that of any version, since the instance may be on any. The engine knows which. */
function checkEvent(contract: Contract, verb: Verb, event: Given, limits: Limits): { name: string; data: Json } {
  const [noun, takes] = takenBy[verb];
  const name = checkText(event.name, `The name of ${verb === 'ask' ? 'a request' : 'an event'}`);
  const named = contract.flatMap((version) => findEvent(version, name) ?? []);
  const declarations = named.filter(takes);
  const [newest] = declarations;
  if (!newest) {
    const names = new Set(contract.flatMap(({ events }) => events.filter(takes).map((known) => known.name)));
    const known = names.size > 0 ? `Its ${noun}s are ${[...names].join(', ')}` : 'It declares none';
    throw new InvalidData(
      `${contract[0].name} has no ${noun} ${quote(name)}. ${named[0] ? useOf(named[0], verb) : known}`,
    );
  }

  const subject = `The ${verb === 'ask' ? 'input' : 'payload'} of ${newest.name}`;
  const data = toJson(event.payload, subject, limits);
  const declaration = declarations.find(({ payload }) => accepts(payload, data));
  if (!declaration) throw refusal(newest.payload, data, subject);
  return { name: declaration.name, data: declaration.payload ? data : null };
}

function useOf({ reply }: EventDeclaration, verb: Verb): string {
  if (reply) return 'That is a request, which has a reply: use ask';
  if (verb === 'ask') return 'That is an event, which has no reply: use raise';
  return 'No wait takes that event by key: give one a `key`, or use raise on an instance';
}
