import { createHash } from 'node:crypto';
import { InvalidArgumentError } from 'commander';
import { Failure } from '../../../runtime/cli/failure.js';
import { readJsonArgument } from '../../../runtime/cli/json-argument.js';
import { projectLimits } from '../../../runtime/cli/settings.js';
import { note } from '../../../runtime/cli/terminal.js';
import { userName } from '../../../runtime/cli/user.js';
import type { AskRequest, Engine, RaiseRequest } from '../../../runtime/client/engine.js';
import { toAskRequest, toRaiseRequest } from '../../../runtime/client/requests.js';
import { type Contract, findEvent } from '../../../runtime/data/declarations.js';
import { longestDuration } from '../../../runtime/data/duration.js';
import { Host } from '../../../runtime/host/host.js';

type Message = RaiseRequest | AskRequest;

/** One `--event NAME=JSON`. */
export interface EventArgument {
  readonly name: string;
  readonly json?: string;
}

export interface GivenEvent {
  readonly name: string;
  readonly payload: unknown;
}

export function addEventArgument(text: string, earlier: readonly EventArgument[] = []): EventArgument[] {
  const [, name, json] = /^([^=]+)(?:=(.+)?)?$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('Write NAME=JSON, or NAME for an event with no payload.');
  return [...earlier, { name, json }];
}

export async function readEvents(events: readonly EventArgument[]): Promise<GivenEvent[]> {
  const given: GivenEvent[] = [];
  for (const { name, json } of events) given.push({ name, payload: await readJsonArgument(json, `--event ${name}`) });
  return given;
}

/** Their ids follow from what they say, so that repeating an interrupted command sends none twice. */
export function toMessages(contract: Contract, id: string, events: readonly GivenEvent[]): Message[] {
  const repeats = new Map<string, number>();
  const idOf = ({ name, data }: Message): string => {
    const content = createHash('sha256')
      .update(JSON.stringify([name, data]))
      .digest('base64url');
    repeats.set(content, (repeats.get(content) ?? 0) + 1);
    return `run-${content}-${repeats.get(content)}`;
  };
  return events.map((event) => {
    const [declared] = contract.flatMap((version) => findEvent(version, event.name) ?? []);
    if (declared?.reply) {
      // Like an event, it waits for its step however long that takes.
      const request = toAskRequest(contract, { id, ...event }, { timeout: longestDuration }, projectLimits());
      return { ...request, requestId: idOf(request), by: userName() };
    }
    const request = toRaiseRequest(contract, { id, ...event }, {}, projectLimits());
    return { ...request, eventId: idOf(request), by: userName() };
  });
}

/** Resolves once it is stored. A request's reply is not waited for, since it shows among the steps. */
export async function send(engine: Engine, contract: Contract, message: Message): Promise<void> {
  if (!('timeout' in message)) return engine.raise(contract, message);
  if (!(engine instanceof Host)) throw new Failure(`On this engine, --event cannot ask the request ${message.name}`);
  const stored = new AbortController();
  const answer = engine.ask(contract, message, stored.signal).catch((error) => {
    if (error !== stored.signal.reason) throw error;
  });
  await Promise.all([answer, engine.idle().then(() => stored.abort())]);
}

/** For an instance that has ended. No event of its history tells of a request that it left unread. */
export async function noteUntaken(engine: Engine, contract: Contract, messages: readonly Message[]): Promise<void> {
  for (const message of messages) {
    if (!('timeout' in message)) continue;
    const answer = await engine.ask(contract, message);
    if (answer.status !== 'Replied' && !answer.taken) note(`It ended without taking the request ${message.name}.`);
  }
}
