import type { WorkerSettings } from '../../activities/worker-settings.js';
import type { Logger } from '../../client/worker.js';
import { isError } from '../../data/realm.js';
import type { TaskKind } from '../../stores/queue-tables.js';
import type { InstanceRow } from '../../stores/store.js';
import { DatabaseLost, StoreError } from '../../stores/store-error.js';
import type { Workflow } from '../../workflow/program.js';
import type { Batch } from '../batch/batch.js';
import type { Batcher } from '../batch/batcher.js';
import { Unreadable } from '../encryption/unreadable.js';
import type { Environment } from '../environment.js';
import type { Details } from '../instance/details.js';
import { Code } from './code.js';
import type { WorkerQueuesPort } from './queue-port.js';

/** The same fault is logged once in this many milliseconds. */
const quietTime = 10_000;

/** See `find/backfill.ts`. */
interface BackfillPort {
  readonly signs: readonly string[];
  join(batch: Batch, workflow: string): Promise<void>;
  run(): Promise<void>;
}

/** What the parts of one worker share. */
export class WorkerContext {
  /** It gets another if it loses its lease. */
  id: string;
  /** Whether the store is thought to have that id. Otherwise the worker takes no part in any batch. */
  isRegistered = false;
  isStopping = false;
  /** The last time that the store is known to have a mark for. See `clock-check.ts`. */
  markedAt = 0;
  hasLostDatabase = false;
  /** When a batch last gave turns to several instances, by the clock of the timers. */
  sharedAt = Number.NEGATIVE_INFINITY;
  /** By `firstRunId`, what an instance is to stall with, which was found too late in a batch to stall it there. */
  readonly faults = new Map<string, Error>();
  /** Once it has met a named queue. */
  queues: WorkerQueuesPort | undefined;
  /** If its build has a `search`. */
  backfill: BackfillPort | undefined;
  readonly code: Code;
  readonly logger: Logger;
  private readonly firstId: string;
  private lastFault: { readonly message: string; readonly at: number } | undefined;

  constructor(
    readonly environment: Environment,
    readonly batcher: Batcher,
    readonly settings: WorkerSettings,
  ) {
    this.id = this.firstId = environment.platform.uuid();
    this.code = new Code(settings);
    this.logger = settings.logger;
  }

  /** Set for a worker with a scope. */
  get scopeName(): string | undefined {
    return this.environment.scope && this.firstId;
  }

  /** Whether it may take up an instance that no worker owns. */
  mayTry(row: InstanceRow, details: Details): boolean {
    if (this.isStopping || !this.code.runs(row.workflow)) return false;
    if (this.environment.scope?.has(row, details) === false) return false;
    return !details.stalledFor?.includes(this.id) && !details.stalledUnder?.includes(this.code.buildOf(row.workflow));
  }

  /** The `definition` of the tasks that it makes. A worker with a scope has queues of its own, and takes from no other. */
  queueOf({ fingerprint }: Workflow): string {
    return this.environment.scope ? `${fingerprint} ${this.firstId}` : fingerprint;
  }

  /** The code with which it would run such a task. */
  workflowOf({ workflow, definition }: TaskKind): Workflow | undefined {
    const own = this.code.versionsOf(workflow).find((version) => this.queueOf(version) === definition);
    return own ?? (this.environment.scope ? undefined : this.code.covering(workflow, definition));
  }

  /** Logs a fault that no caller is there to hear of. The work is tried again. */
  report(error: unknown): void {
    const message = isError(error) ? error.message : String(error);
    const at = this.environment.platform.clock.now();
    if (this.lastFault?.message === message && at - this.lastFault.at < quietTime) return;
    this.lastFault = { message, at };
    this.hasLostDatabase ||= error instanceof DatabaseLost;
    try {
      if (error instanceof DatabaseLost) error.logTo(this.logger);
      else
        this.logger.error(
          { err: this.environment.store.isEncrypted ? withoutData(error) : error },
          'The worker met a fault, and will try again',
        );
    } catch {
      // A logger that throws must not stop the worker, and there is nowhere left to say so.
    }
  }
}

/** Of most errors it keeps only the name, and where it was thrown. A store is given no data that it could quote. */
function withoutData(error: unknown): unknown {
  if (error instanceof StoreError || error instanceof Unreadable) return error;
  const { name = 'Error', message, stack } = isError(error) ? error : ({} as Partial<Error>);
  const frames = stack?.includes(`${message}`) ? stack.slice(stack.indexOf(`${message}`) + `${message}`.length) : '';
  return Object.assign(new Error('(left out, since it may quote encrypted data)'), { name, stack: name + frames });
}
