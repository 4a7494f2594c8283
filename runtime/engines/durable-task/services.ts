import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { chooseVersion } from '../../core/choose-version.js';
import type { ActivityOutcome } from '../../core/history.js';
import { Stall } from '../../core/stall.js';
import type { Json } from '../../data/json.js';
import type { Workflow } from '../../workflow/program.js';
import { versionsByName } from '../../workflow/versions.js';
import type { ActivityRunner } from '../delegated/activity-runner.js';
import type { DelegatedClient } from '../delegated/client.js';
import type { Attempt } from '../delegated/protocol.js';
import type { Hub, HubRegistry } from './hub.js';
import { orchestratorOf } from './orchestration.js';
import { type HubMessage, hubName, type Pin, type Reply, type Request, type Services } from './wire.js';

/** `undefined` has the orchestration ask again. */
type Handler<Body, Value> = (body: Body) => Value | undefined | Promise<Value | undefined>;

type Handlers = { [Name in keyof Services]: Handler<Parameters<Services[Name]>[0], ReturnType<Services[Name]>> };

/** The SDK sends a reply after the activity has returned, and cannot be asked when it has. */
const timeToReply = 100;

const mostCancelled = 10_000;

/** Everything that one worker registers with its SDK. */
export class HubServices implements HubRegistry {
  readonly orchestrators: HubRegistry['orchestrators'];
  readonly activities: HubRegistry['activities'];
  /** The attempts that wait for a slot. */
  private readonly queued = new Set<AbortController>();
  private readonly running = new Map<AbortController, { attempt: Attempt; outcome: Promise<unknown> }>();
  /** Calls that were cancelled and may yet come to this worker, the oldest first. */
  private readonly cancelled = new Set<string>();
  private isStopping = false;

  constructor(
    client: DelegatedClient<HubMessage>,
    hub: Hub,
    private readonly runner: ActivityRunner,
  ) {
    const { workflows, logger } = runner.settings;
    const versions = versionsByName(workflows);
    const environment = { hub, limits: client.limits, logger, abandon: this.abandon.bind(this) };
    this.orchestrators = new Map(
      [...versions].map(([name, ofName]) => [hubName(name), orchestratorOf(name, ofName, environment)]),
    );

    const handlers: Handlers = {
      'wfc:begin': ({ workflow, input }) => pin(versions.get(workflow) ?? [], input),
      'wfc:send': (call) => runner.callClient(call),
      'wfc:detach': (call) => runner.callClient(call),
      'wfc:exists': async ({ id }) => (await client.find(id)) !== undefined,
      'wfc:post': async ({ id, post }) => (await client.find(id)) && client.tell(id, post).then(() => true as const),
      'wfc:record': ({ until }) => until,
    };
    this.activities = new Map([
      ...Object.entries(handlers).map(([name, handler]) => [name, replying(handler)] as const),
      ...[...runner.activityNames].map((name) => [hubName(name), replying(this.attempt.bind(this))] as const),
    ]);
  }

  /**
   * Turns new attempts away, and waits for the running ones. It comes before the SDK's own stop, which closes the
   * stream at once: the hub would then hand the running attempts to another worker too.
   */
  async drain(graceIsOver: AbortSignal): Promise<void> {
    this.isStopping = true;
    for (const unwanted of this.queued) unwanted.abort();
    graceIsOver.addEventListener('abort', () => {
      for (const unwanted of this.running.keys()) unwanted.abort();
    });
    await Promise.all([...this.running.values()].map(({ outcome }) => outcome));
    await sleep(timeToReply);
  }

  private async attempt({ input, attempt }: { input: Json; attempt: Attempt }): Promise<ActivityOutcome | undefined> {
    if (this.isStopping) return undefined;
    const { slots } = this.runner;
    const unwanted = new AbortController();
    this.queued.add(unwanted);
    const hasSlot = await slots.acquire(unwanted.signal);
    this.queued.delete(unwanted);
    if (!hasSlot) return undefined;
    try {
      const wasCancelled = this.cancelled.delete(nameOf(attempt)) && !attempt.abandoned;
      if (this.isStopping || wasCancelled) return undefined;
      const outcome = this.runner.attempt(attempt, input, unwanted.signal);
      this.running.set(unwanted, { attempt, outcome });
      return await outcome;
    } finally {
      this.running.delete(unwanted);
      slots.release();
    }
  }

  private abandon(call: Attempt): void {
    for (const [unwanted, { attempt }] of this.running) {
      if (attempt.runId === call.runId && attempt.key === call.key) unwanted.abort();
    }
    const [oldest = ''] = this.cancelled.add(nameOf(call));
    if (this.cancelled.size > mostCancelled) this.cancelled.delete(oldest);
  }
}

function nameOf({ runId, key }: Attempt): string {
  return `${runId} ${key}`;
}

function replying(handler: Handler<never, unknown>): (request: Request<never>) => Promise<Reply<unknown>> {
  return async ({ ticket, body }) => {
    const value = await handler(body);
    return value === undefined ? { ticket, body } : { ticket, value };
  };
}

function pin(versions: readonly Workflow[], input: Json): Pin | { obstacle: string } {
  try {
    const { signature, fingerprint, patches = [] } = chooseVersion(versions, input);
    return { runId: randomUUID(), version: signature.version, fingerprint, patches };
  } catch (error) {
    if (error instanceof Stall) return { obstacle: error.message };
    throw error;
  }
}
