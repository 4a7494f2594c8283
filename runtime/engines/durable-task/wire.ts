/**
 * The names and shapes that wfc keeps in a task hub. Every payload is wrapped in an object, since Dapr's SDK turns a
 * falsy one into `undefined`. wfc's own names hold a colon, as those in definitions cannot.
 */
import { createHash } from 'node:crypto';
import { stopped, type Unsuccessful } from '../../client/endings.js';
import type { Json } from '../../data/json.js';
import type { RunResult } from '../delegated/effects.js';
import type { ClientCall, Launch, Message, Refusal, View } from '../delegated/protocol.js';
import { failed } from '../delegated/results.js';
import type { Hub } from './hub.js';

/** An orchestration's input. */
export interface Start {
  readonly id: string;
  readonly input: Json;
  readonly wfc: Launch;
}

export function isStart(input: unknown): input is Start {
  return typeof input === 'object' && input !== null && 'wfc' in input;
}

/** An orchestration's custom status. */
export interface Published extends View {
  readonly state: Json;
  /** The attached children of this run, which `terminate` and `purge` must reach. */
  readonly children: readonly string[];
  /** Why no worker has begun the run. */
  readonly obstacle?: string;
}

/** All messages travel under one event name, which keeps them in order. */
export const eventName = 'wfc';

/** A run sends itself a fence before it continues as new. */
export type HubMessage = Message | { readonly type: 'fence'; readonly run: string };

/** An activity's input. The `ticket` comes back with the reply. */
export interface Request<Body> {
  readonly ticket: string;
  readonly body: Body;
}

/** With no `value`, the worker could not do it now, and it is asked for again. */
export interface Reply<Value> {
  readonly ticket: string;
  readonly value?: Value;
  /** With no `value`: what to ask with, since replay may give an edited input by now. */
  readonly body?: object;
}

/** What a worker chose for a run. It is the result of an activity, so that replay finds it in history. */
export interface Pin {
  readonly runId: string;
  readonly version: number;
  /** Absent for a run that began in format 1. */
  readonly fingerprint?: string;
  readonly patches: readonly string[];
}

/** The activities that every worker has, beside those of the definitions. */
export interface Services {
  'wfc:begin'(start: { workflow: string; input: Json }): Pin | { obstacle: string };
  'wfc:send'(call: ClientCall): Refusal;
  'wfc:detach'(call: ClientCall): Refusal;
  'wfc:exists'(instance: { id: string }): boolean;
  'wfc:post'(request: { id: string; post: HubMessage }): true;
  /** Gives the time back, so that history holds it. */
  'wfc:record'(timer: { key: string; until: number }): number;
}

/** The SDKs keep their registries in plain objects, where a name such as `constructor` is taken. */
export function hubName(name: string): string {
  return name in Object.prototype ? `${name}:` : name;
}

export function nameOf(registered: string): string {
  return registered.replace(/:$/, '');
}

/** A child's id that the hub would refuse is stored under one derived from it. */
export function hubId(id: string, hub: Pick<Hub, 'ids'>): string {
  if (hub.ids.pattern.test(id)) return id;
  const digest = createHash('sha256').update(id).digest('hex');
  return `${id.slice(0, 31).replace(/[^\w-]/g, '_')}_${digest.slice(0, 32)}`;
}

/** An orchestration can end badly only by throwing, and its message is all that reaches a parent or a client. */
export function toThrown(result: Unsuccessful & RunResult): Error {
  return Object.assign(new Error(JSON.stringify(result)), { name: result.error.name });
}

/** A child that was terminated leaves no message of ours, and one that the SDK failed leaves the SDK's. */
export function fromThrown(message: string): Unsuccessful & RunResult {
  if (message.startsWith('{"status":')) return JSON.parse(message);
  return ['', 'Unknown error'].includes(message) ? stopped('Terminated') : failed('Failed', message);
}
