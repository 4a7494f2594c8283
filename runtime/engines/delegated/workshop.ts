import { type ActivityEnvironment, callActivity } from '../../activities/call-activity.js';
import { systemClock } from '../../activities/clock.js';
import type { WorkerSettings } from '../../activities/worker-settings.js';
import { isRefusal } from '../../client/refusals.js';
import type { ActivityOutcome } from '../../core/history.js';
import type { Contract, Signature } from '../../data/declarations.js';
import type { Json } from '../../data/json.js';
import type { Workflow } from '../../workflow/program.js';
import type { DelegatedEngine } from './engine.js';
import { poll } from './poll.js';
import type { Attempt, Errand, Refusal, SendErrand } from './protocol.js';
import { definitionFor, versionsByName } from './versions.js';

/** How long an event waits for the sender's own child to exist. */
const childStartsWithin = 10_000;

/** The side of a worker that is outside replay: it makes attempts and runs errands. */
export class Workshop {
  private readonly environment: ActivityEnvironment;
  private readonly versions: ReadonlyMap<string, readonly Workflow[]>;

  constructor(
    private readonly engine: DelegatedEngine,
    readonly settings: WorkerSettings,
  ) {
    const { program, functions, logger } = settings;
    this.versions = versionsByName(program.workflows);
    this.environment = { functions, limits: engine.limits, logger, clock: systemClock };
  }

  get activityNames(): Set<string> {
    return new Set(this.settings.workflows.flatMap((workflow) => workflow.activities.map((activity) => activity.name)));
  }

  /**
   * Makes the attempt. `unwanted` tells the function that nothing waits for it; the outcome is then `undefined`,
   * without waiting. Throws if this worker lacks the version, so that the engine tries another.
   */
  attempt(attempt: Attempt, input: Json, unwanted: AbortSignal): Promise<ActivityOutcome | undefined> {
    const { instanceId, runId, version } = attempt;
    const definitions = this.settings.workflows.filter(({ signature }) => isVersion(signature, attempt));
    // The input is in the attempt, so another definition can make it too.
    const workflow = definitionFor(definitions, attempt.fingerprint) ?? definitions[0];
    const activity = workflow?.activities.find(({ name }) => name === attempt.activity);
    if (!workflow || !activity) {
      throw new Error(`This worker has no version ${version} of ${attempt.workflow} that calls ${attempt.activity}`);
    }
    const scheduled = { ...attempt, input };
    const abandoned = attempt.abandoned ?? unwanted.aborted;
    const call = { instanceId, runId, scheduled, activity, errors: workflow.errors, abandoned };
    const running = callActivity(call, this.environment);
    return new Promise((resolve) => {
      const leave = (): void => {
        running.abandon();
        resolve(undefined);
      };
      if (abandoned) leave();
      unwanted.addEventListener('abort', leave, { once: true });
      void running.outcome.then(resolve).finally(() => unwanted.removeEventListener('abort', leave));
    });
  }

  /** Throws where trying again may help. */
  async run(errand: Errand): Promise<Refusal> {
    try {
      if (errand.type === 'send') await this.send(errand);
      else await this.engine.startOnce(errand);
      return null;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const isUnreachable = errand.type === 'send' && error.name.startsWith('Instance');
      return { name: isUnreachable ? 'InstanceNotFound' : error.name, message: error.message, data: null };
    }
  }

  private async send({ workflow, id, name, data, eventId, orStart, isToChild }: SendErrand): Promise<void> {
    if (isToChild) await poll(() => this.engine.find(id), { within: childStartsWithin });
    await this.engine.raise(this.contractOf(workflow), { id, name, data, eventId, orStart });
  }

  private contractOf(name: string): Contract {
    const [newest, ...older] = this.versions.get(name)?.map(({ signature }) => signature) ?? [];
    if (!newest) throw new Error(`This worker has no workflow ${name}`);
    return [newest, ...older];
  }
}

function isVersion(signature: Signature, { workflow, version }: Attempt): boolean {
  return signature.name === workflow && signature.version === version;
}
