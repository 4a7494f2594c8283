import { createHash } from 'node:crypto';
import { type ActivityEnvironment, callActivity } from '../../activities/call-activity.js';
import { systemClock } from '../../activities/clock.js';
import { activityFailure } from '../../activities/outcome.js';
import type { WorkerSettings } from '../../activities/worker-settings.js';
import { isRefusal } from '../../client/refusals.js';
import type { ActivityOutcome } from '../../core/history.js';
import type { Contract, Signature } from '../../data/declarations.js';
import { type Json, sizeOf } from '../../data/json.js';
import type { Workflow } from '../../workflow/program.js';
import { versionsByName } from '../../workflow/versions.js';
import type { DelegatedClient } from './client.js';
import { poll } from './poll.js';
import type { Attempt, AttemptOutcome, ClientCall, Refusal, SendCall } from './protocol.js';
import { Slots } from './slots.js';
import { definitionFor } from './versions.js';

/** How long an event waits for the sender's own child to exist. */
const childStartsWithin = 10_000;

/** An attempt of a format 1 run that takes this long may be one that the run has cancelled, and waits for without end. */
const adoptAfter = 10_000;

/** What every engine takes beyond its default `payloadBytes`, less an envelope. */
const spareBytes = 60_000;

/** The side of a worker that is outside replay: it makes attempts and client calls. */
export class ActivityRunner {
  /** They outlast `stop()`, as a function may. */
  readonly slots: Slots;
  private readonly environment: ActivityEnvironment;
  private readonly versions: ReadonlyMap<string, readonly Workflow[]>;

  constructor(
    private readonly client: DelegatedClient,
    readonly settings: WorkerSettings,
  ) {
    const { program, functions, logger, concurrency } = settings;
    this.slots = new Slots(concurrency);
    this.versions = versionsByName(program.workflows);
    this.environment = { functions, limits: client.limits, logger, clock: systemClock };
  }

  get activityNames(): Set<string> {
    return new Set(this.settings.workflows.flatMap((workflow) => workflow.activities.map((activity) => activity.name)));
  }

  /**
   * Makes the attempt, for a caller that holds a slot until it has settled. `unwanted` tells the function that nothing
   * waits for it; the outcome is then `undefined`, without waiting.
   * Throws if this worker lacks the version, so that the engine tries another.
   */
  attempt(attempt: Attempt, input: Json, unwanted: AbortSignal): Promise<AttemptOutcome | undefined> {
    const { instanceId, runId, version } = attempt;
    const definitions = this.settings.workflows.filter(({ signature }) => isVersion(signature, attempt));
    // The input is in the attempt, so another definition can make it too.
    const workflow = definitionFor(definitions, attempt.fingerprint) ?? definitions[0];
    const activity = workflow?.activities.find(({ name }) => name === attempt.activity);
    if (!workflow || !activity) {
      throw new Error(`This worker has no version ${version} of ${attempt.workflow} that calls ${attempt.activity}`);
    }
    if (attempt.inputDigest !== undefined && attempt.inputDigest !== digestOf(input)) {
      const message = `${activity.name} is not tried again: its \`with\` was edited, and its first input was too large to keep`;
      return Promise.resolve({ ...activityFailure('InputChanged', message), permanent: true });
    }
    const scheduled = { ...attempt, input };
    const abandoned = attempt.abandoned ?? unwanted.aborted;
    const call = { instanceId, runId, scheduled, activity, errors: workflow.errors, abandoned };
    const running = callActivity(call, this.environment);
    const cancelAdoption = attempt.fingerprint === undefined ? this.adoptSoon(instanceId) : undefined;
    return new Promise<ActivityOutcome | undefined>((resolve) => {
      const leave = (): void => {
        running.abandon();
        resolve(undefined);
      };
      if (abandoned) leave();
      unwanted.addEventListener('abort', leave, { once: true });
      void running.outcome.then(resolve).finally(() => unwanted.removeEventListener('abort', leave));
    }).then((outcome) => {
      this.slots.holdUntilReturn(running);
      cancelAdoption?.();
      return outcome?.type === 'ActivityFailed' ? this.withGiven(outcome, input) : outcome;
    });
  }

  /** Throws where trying again may help. */
  async callClient(call: ClientCall): Promise<Refusal> {
    try {
      if (call.type === 'send') await this.send(call);
      else await this.client.startOnce(call);
      return null;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const isUnreachable = call.type === 'send' && error.name.startsWith('Instance');
      return { name: isUnreachable ? 'InstanceNotFound' : error.name, message: error.message, data: null };
    }
  }

  private withGiven(failure: ActivityOutcome, input: Json): AttemptOutcome {
    const fits = sizeOf(failure) + sizeOf(input) <= this.client.limits.payloadBytes + spareBytes;
    return { ...failure, given: fits ? { input } : { digest: digestOf(input) } };
  }

  private adoptSoon(instanceId: string): () => void {
    const warn = (err: unknown): void => this.settings.logger.warn({ instanceId, err }, 'The instance was not reached');
    return systemClock.at(
      systemClock.now() + adoptAfter,
      () => void this.client.tell(instanceId, { type: 'adopt' }).catch(warn),
    );
  }

  private async send(call: SendCall): Promise<void> {
    const { workflow, id, name, data, eventId, orStart, isToChild } = call;
    if (call.isForwarded) return this.client.forward(call);
    if (isToChild) await poll(() => this.client.find(id), { within: childStartsWithin });
    await this.client.raise(this.contractOf(workflow), { id, name, data, eventId, orStart });
  }

  private contractOf(name: string): Contract {
    const [newest, ...older] = this.versions.get(name)?.map(({ signature }) => signature) ?? [];
    if (!newest) throw new Error(`This worker has no workflow ${name}`);
    return [newest, ...older];
  }
}

function digestOf(input: Json): string {
  return createHash('sha256').update(JSON.stringify(input)).digest('hex');
}

function isVersion(signature: Signature, { workflow, version }: Attempt): boolean {
  return signature.name === workflow && signature.version === version;
}
