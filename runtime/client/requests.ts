/** From what a caller gave, which may be anything, to what an engine takes. A mistake throws `InvalidData`. */
import { type Contract, findEvent, type Signature } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import { checkInstanceId } from '../data/instance-id.js';
import { type Json, toJson } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import type { RaiseRequest, StartRequest } from './engine.js';
import { checkLabel, checkOptions, checkText, checkTime, quote } from './options.js';
import { accepts, refusal } from './payload.js';
import type { RaiseOptions, StartOptions } from './types.js';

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
  checkOptions(options, 'start', ['id', 'startAt', 'ifExists']);
  const { id, startAt, ifExists } = options;
  if (ifExists !== undefined && ifExists !== 'use' && ifExists !== 'replace') {
    throw new InvalidData(`ifExists must be 'use' or 'replace'`);
  }
  const { signature, input } = checkInput(versions, given, limits);
  return {
    id: id === undefined ? defaultId(signature, input) : checkInstanceId(id),
    input,
    startAt: startAt === undefined ? undefined : checkTime(startAt, 'startAt'),
    ifExists,
  };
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

/** The event may be that of any version, since the instance may be on any. The engine knows which. */
export function toRaiseRequest(
  contract: Contract,
  event: { readonly id: string; readonly name: unknown; readonly payload: unknown },
  options: Unchecked<RaiseOptions>,
  limits: Limits,
): RaiseRequest {
  const id = checkInstanceId(event.id);
  checkOptions(options, 'raise', ['eventId']);
  const eventId = options.eventId === undefined ? undefined : checkLabel(options.eventId, 'eventId', limits);
  if (eventId === '') throw new InvalidData('eventId must not be empty');
  const name = checkText(event.name, 'The name of an event');
  const declarations = contract.flatMap((version) => findEvent(version, name) ?? []);
  const [newest] = declarations;
  if (!newest) throw unknownEvent(contract, name);

  const subject = `The payload of ${newest.name}`;
  const data = toJson(event.payload, subject, limits);
  const declaration = declarations.find(({ payload }) => accepts(payload, data));
  if (!declaration) throw refusal(newest.payload, data, subject);
  return { id, name: declaration.name, data: declaration.payload ? data : null, eventId };
}

function unknownEvent(contract: Contract, name: string): InvalidData {
  const names = new Set(contract.flatMap((version) => version.events.map((event) => event.name)));
  const known = names.size > 0 ? `Its events are ${[...names].join(', ')}` : 'It declares none';
  return new InvalidData(`${contract[0].name} has no event ${quote(name)}. ${known}`);
}
