import type { RaiseRequest } from '../../client/engine.js';
import type { Contract } from '../../data/declarations.js';
import type { Json } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import type { Found } from './found.js';
import type { Launch, Message, SendCall } from './protocol.js';

export interface NewInstance {
  readonly workflow: string;
  readonly id: string;
  readonly input: Json;
  readonly launch: Launch;
}

/** The part of an engine through which its worker reaches other instances. */
export interface DelegatedClient<Sent = Message> {
  readonly limits: Limits;
  find(id: string): Promise<Found | undefined>;
  /** Gives `false` if the instance has ended. */
  tell(id: string, message: Sent): Promise<boolean>;
  /** Repeating it with the same `startedBy` changes nothing. */
  startOnce(instance: NewInstance): Promise<void>;
  raise(contract: Contract, request: RaiseRequest): Promise<void>;
  /** As `raise`, for an event that was acknowledged once, and so is not checked again. */
  forward(call: SendCall): Promise<void>;
}
