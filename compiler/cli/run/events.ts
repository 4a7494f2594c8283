import { createHash } from 'node:crypto';
import { InvalidArgumentError } from 'commander';
import { readJsonArgument } from '../../../runtime/cli/json-argument.js';
import { projectLimits } from '../../../runtime/cli/settings.js';
import type { RaiseRequest } from '../../../runtime/client/engine.js';
import { toRaiseRequest } from '../../../runtime/client/requests.js';
import type { Contract } from '../../../runtime/data/declarations.js';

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

/** Their ids follow from what they say, so that repeating an interrupted command raises no event twice. */
export function toRaiseRequests(contract: Contract, id: string, events: readonly GivenEvent[]): RaiseRequest[] {
  const repeats = new Map<string, number>();
  return events.map((event) => {
    const request = toRaiseRequest(contract, { id, ...event }, {}, projectLimits());
    const content = createHash('sha256')
      .update(JSON.stringify([request.name, request.data]))
      .digest('base64url');
    repeats.set(content, (repeats.get(content) ?? 0) + 1);
    return { ...request, eventId: `run-${content}-${repeats.get(content)}` };
  });
}
