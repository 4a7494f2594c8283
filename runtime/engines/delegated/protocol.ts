/**
 * What clients, workflows and workers say to each other through an engine that keeps its own history. The engine
 * stores all of it, so a later release may add to these shapes but never change them.
 */
import type { RaiseRequest } from '../../client/engine.js';
import type { ActivityOutcome, ActivityScheduled, EventRaised, Lineage, ReportedError } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import type { Status, Waiting } from '../../data/status.js';

export interface EventMessage extends Omit<RaiseRequest, 'id' | 'only'> {
  readonly type: 'event';
  readonly orStart?: EventRaised['orStart'];
  /** With `orStart`: the `startedBy` of the instance that this call starts, if it starts one. */
  readonly starts?: string;
  /** By the clock of whoever raised it. The engines do not tell a run when they took an event. */
  readonly raisedAt?: number;
}

export interface CancelMessage {
  readonly type: 'cancel';
  readonly reason?: string;
  readonly by?: string | undefined;
  readonly byParent?: true;
}

/** `adopt` has a run that began in format 1 bound its waits for cancelled calls. */
export type Message =
  EventMessage | CancelMessage | { readonly type: 'suspend' | 'resume' | 'adopt'; readonly by?: string | undefined };

/** How a run begins, beside its input. */
export interface Launch {
  readonly startAt?: number;
  readonly parentId?: string;
  /** Who started it, for history. */
  readonly by?: string | undefined;
  /** Unique to the call that started the instance, which knows its own work by it if it is repeated. */
  readonly startedBy?: string;
  /** Those that the instance before it had, if `orStart` has replaced that. */
  readonly eventIds?: readonly string[];
  /** With the limits as they then were, since the engine's replay must meet the same. */
  readonly inherited?: { readonly lineage: Lineage; readonly limits: Pick<Limits, 'depth' | 'emptyRuns'> };
  /** What `continueAsNew` handed on. */
  readonly carried?: {
    readonly createdAt: number;
    readonly messages: readonly Message[];
    readonly eventIds: readonly string[];
  };
}

/** What a run publishes about itself, so that a client can read it while no worker is running. */
export interface View {
  readonly status: Extract<Status, 'Pending' | 'Running' | 'Suspended'>;
  readonly version: number | null;
  readonly stage: string | null;
  readonly waitingFor: readonly Waiting[];
  readonly unreadEvents: number;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly startAt?: number;
  readonly cancelReason?: string;
  /** Its history has room only for its undos. */
  readonly isFull?: true;
  /** The newest `eventId`s, once the run has ended. */
  readonly eventIds?: readonly string[];
}

/** What a worker needs to make one attempt, beside the input. */
export interface Attempt extends Omit<ActivityScheduled, 'type' | 'input'> {
  readonly workflow: string;
  readonly version: number;
  readonly fingerprint?: string | undefined;
  readonly instanceId: string;
  readonly runId: string;
  /** It was cancelled in the turn that reached it. It is still made, with its signal aborted, and not waited for. */
  readonly abandoned?: true;
  /** That of the input which the attempts before it got, where that was too large to be handed back. */
  readonly inputDigest?: string;
}

/** Replay evaluates `with` again, and it may have been edited. So a failure hands its input back, for the next attempt. */
export type Given = { readonly input: Json } | { readonly digest: string };

export type AttemptOutcome = ActivityOutcome & { readonly given?: Given };

export interface SendCall extends RaiseRequest {
  readonly type: 'send';
  readonly workflow: string;
  /** Makes a repeated send harmless. */
  readonly eventId: string;
  /** The target is the sender's child, which the engine may still be starting. */
  readonly isToChild?: boolean;
  /** An earlier instance acknowledged it and left it unread, so it must not be refused now. */
  readonly isForwarded?: true;
}

export interface DetachCall {
  readonly type: 'detach';
  readonly workflow: string;
  readonly id: string;
  readonly input: Json;
  readonly launch: Launch;
}

/** What a workflow has a worker do through the engine's client. Doing it twice is as doing it once. */
export type ClientCall = SendCall | DetachCall;

/** Why a client call was refused; `null` once it is done. */
export type Refusal = ReportedError | null;

/** An attempt that is handed to a worker this often, and never answered, has failed. */
export const mostDeliveries = 10;
