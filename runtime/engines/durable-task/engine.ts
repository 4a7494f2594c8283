import type { WorkerSettings } from '../../activities/worker-settings.js';
import type {
  EngineOptions,
  InstanceDescription,
  InstanceRef,
  InstanceResult,
  InstanceSummary,
  RaiseRequest,
  ResultRef,
  ResultSoFar,
} from '../../client/engine.js';
import { NotSupported } from '../../client/not-supported.js';
import { quote } from '../../client/options.js';
import { allows } from '../../client/transitions.js';
import type { Contract } from '../../data/declarations.js';
import { InstanceExists, InstanceNotFound, InvalidData } from '../../data/errors.js';
import { schedulesOf } from '../../workflow/versions.js';
import type { ActivityRunner } from '../delegated/activity-runner.js';
import type { NewInstance } from '../delegated/client.js';
import { DelegatedEngine, limitsOf } from '../delegated/engine.js';
import { poll } from '../delegated/poll.js';
import type { StartWorking } from '../delegated/worker.js';
import type { Hub, HubClient } from './hub.js';
import { type FoundOrchestration, readInstance } from './instance.js';
import { eventName, type HubMessage, hubId, hubName, type Start } from './wire.js';

/** How long `terminate()` waits for a hub that answers before a worker has ended the instance. */
const endWithin = 2000;

export class DurableTaskEngine extends DelegatedEngine<FoundOrchestration> {
  private connected: Promise<HubClient> | undefined;

  constructor(
    private readonly hub: Hub,
    options: EngineOptions,
  ) {
    super(hub.name, limitsOf(options, hub.limits), options.logger);
  }

  async find(id: string): Promise<FoundOrchestration | undefined> {
    const instance = await (await this.client()).read(hubId(id, this.hub));
    return instance && readInstance(instance);
  }

  async describe(instance: InstanceRef): Promise<InstanceDescription> {
    const { summary, view, input, result } = await this.require(instance);
    return { ...summary, state: view?.state ?? null, input, output: null, ...result };
  }

  /** A hub keeps one instance for an id, so the end of one that was replaced is gone. */
  async peek(instance: ResultRef): Promise<ResultSoFar> {
    const { startedBy: run = 'unnamed', result } = await this.require(instance);
    if (run === (instance.run ?? run)) return { run, result };
    throw new InstanceNotFound(`Instance ${quote(instance.id)} has ended and was replaced before its result was read`);
  }

  /** It polls, since the SDKs' own wait cannot be cancelled. */
  protected async waitForEnd(instance: ResultRef, signal: AbortSignal): Promise<InstanceResult> {
    let { run } = instance;
    const look = async (): Promise<InstanceResult | undefined> => {
      const seen = await this.peek({ ...instance, run });
      run = seen.run;
      return seen.result;
    };
    return (await poll(look, { signal })) as InstanceResult;
  }

  history(): Promise<never> {
    return Promise.reject(
      new NotSupported(`${this.name} keeps the history itself. Read it with ${this.name}'s own tools.`),
    );
  }

  inspect(): Promise<never> {
    return this.history();
  }

  async tell(id: string, message: HubMessage): Promise<boolean> {
    try {
      await (await this.client()).raise(hubId(id, this.hub), eventName, message);
      return true;
    } catch (error) {
      // Hubs word their errors differently, so the instance is asked.
      const found = await this.find(id);
      if (found && !found.result) throw error;
      return false;
    }
  }

  protected async create({ workflow, id, input, launch }: NewInstance, replace: boolean): Promise<boolean> {
    const { pattern, rule } = this.hub.ids;
    if (launch.parentId === undefined && !pattern.test(id)) {
      throw new InvalidData(`On ${this.name} an id has ${rule}, which ${quote(id)} does not fit`);
    }
    // A hub replaces a finished instance without being asked to.
    const earlier = await this.find(id);
    if (earlier && (!replace || earlier.startedBy === launch.startedBy)) return false;
    if (earlier?.summary.status === 'Failed') {
      throw new InstanceExists(
        `Instance ${quote(id)} has failed, and ${this.name} keeps one instance for an id, so replacing it would erase it. Purge it first.`,
      );
    }
    try {
      const start: Start = { id, input, wfc: launch };
      await (await this.client()).start(hubName(workflow), start, hubId(id, this.hub));
      return true;
    } catch (error) {
      const holder = await this.find(id);
      if (!holder || (replace && holder.result && holder.startedBy !== launch.startedBy)) throw error;
      return false;
    }
  }

  override raise(contract: Contract, request: RaiseRequest): Promise<void> {
    return request.orStart ? this.tellOrCreate() : super.raise(contract, request);
  }

  protected tellOrCreate(): Promise<never> {
    return Promise.reject(
      new NotSupported(`${this.name} cannot raise an event or start an instance in one step (orStart).`),
    );
  }

  /** Dapr's SDK cannot ask the sidecar to reach children, so they are reached from here. */
  protected async terminate(instance: FoundOrchestration, reason = ''): Promise<void> {
    const { id } = instance.summary;
    await (await this.client()).terminate(hubId(id, this.hub), reason);
    const readEnded = async (): Promise<FoundOrchestration | undefined> => {
      const found = await this.find(id);
      return found?.result && found;
    };
    for await (const child of this.childrenOf((await poll(readEnded, { within: endWithin })) ?? instance)) {
      if (allows(child.summary.status, 'terminate')) await this.terminate(child, reason);
    }
  }

  protected async purge(instance: FoundOrchestration): Promise<void> {
    for await (const child of this.childrenOf(instance))
      if (allows(child.summary.status, 'purge')) await this.purge(child);
    await (await this.client()).purge(hubId(instance.summary.id, this.hub));
  }

  protected async *scan(): AsyncGenerator<InstanceSummary> {
    const client = await this.client();
    if (!client.list) throw new NotSupported(`${this.name}'s SDK cannot list instances. Use ${this.name}'s own tools.`);
    for await (const instance of client.list()) yield readInstance(instance).summary;
  }

  protected prepareWork(runner: ActivityRunner): StartWorking {
    this.checkSupport(runner.settings);
    return async () => {
      // Neither SDK's worker tells its caller that it could not connect.
      await this.find('wfc-probe');
      const { HubServices } = await import('./services.js');
      const services = new HubServices(this, this.hub, runner);
      const stop = await this.hub.serve(services, runner.settings.logger);
      return (graceIsOver) => services.drain(graceIsOver).finally(stop);
    };
  }

  protected async disconnect(): Promise<void> {
    await (await this.connected)?.close();
  }

  private checkSupport({ program, workflows, schedules }: WorkerSettings): void {
    if (workflows.length < program.workflows.length) {
      throw new NotSupported(
        `${this.name} fails an instance whose worker lacks its workflow, so leave out \`workflows\`.`,
      );
    }
    for (const { signature, features } of workflows) {
      if (features?.orStart === undefined) continue;
      throw new NotSupported(
        `${this.name} cannot run version ${signature.version} of ${signature.name}: the step ${quote(features.orStart)} ` +
          'uses orStart, which it cannot do atomically. Start that instance beforehand, and send without orStart.',
      );
    }
    for (const [name, schedule] of schedules ? schedulesOf(workflows) : []) {
      if (schedule)
        throw new NotSupported(`${this.name} cannot follow the schedule of ${name}. Pass \`schedules: false\`.`);
    }
  }

  private async *childrenOf({ summary, view }: FoundOrchestration): AsyncGenerator<FoundOrchestration> {
    for (const id of view?.children ?? []) {
      const child = await this.find(id);
      if (child?.summary.parentId === summary.id) yield child;
    }
  }

  private client(): Promise<HubClient> {
    this.connected ??= this.hub.connect();
    return this.connected;
  }
}
