import type { AskRequest, RequestAnswer } from '../../client/engine.js';
import type { Contract } from '../../data/declarations.js';
import { ownCopy } from '../../data/json.js';
import type { Job } from '../batch/batch.js';
import type { Environment } from '../environment.js';
import { mayPass, StorePoll } from '../reads/store-poll.js';
import { answerIsGone, askJob, giveUpJob } from './jobs.js';
import { recordIdOf, requestIn } from './record.js';

interface Asker {
  readonly instance: string;
  readonly requestId: string;
  readonly resolve: (answer: RequestAnswer) => void;
  readonly reject: (error: unknown) => void;
  readonly cleanUps: (() => void)[];
  isDone: boolean;
}

/**
 * A caller gives up a little after its request has expired. A worker that is behind takes each request just before that, and
 * would otherwise lose every commit to a withdrawal.
 */
const longestGrace = 500;

/** The callers of `ask()`. An answer in this engine is handed over; one in another process is read, all in one batch. */
export class Askers {
  /** By `requestId`, which those of several instances may share. */
  private readonly waiting = new Map<string, Set<Asker>>();
  private readonly poll: StorePoll;
  private isReading = false;
  private mustRead = false;

  constructor(
    private readonly environment: Environment,
    private readonly submit: (job: Job) => Promise<void>,
    watch: (onChange: () => void) => () => void,
  ) {
    this.poll = new StorePoll(
      environment.platform,
      watch,
      () => this.waiting.size,
      () => void this.read(),
    );
  }

  ask(contract: Contract, request: AskRequest, signal: AbortSignal | undefined): Promise<RequestAnswer> {
    return new Promise((resolve, reject) => {
      const { id, requestId = `auto-${this.environment.platform.uuid()}` } = request;
      const asker: Asker = { instance: id, requestId, resolve, reject, cleanUps: [], isDone: false };
      let timeLeft = 0;
      const job = askJob(contract, request, requestId, (state) => {
        if (state.status !== 'Open') return this.resolve(asker, state);
        timeLeft = state.timeLeft;
        this.waiting.set(requestId, (this.waiting.get(requestId) ?? new Set<Asker>()).add(asker));
      });
      this.submit(job).then(
        () => asker.isDone || this.wait(asker, timeLeft, signal),
        (error) => this.reject(asker, error),
      );
    });
  }

  settle(id: string, requestId: string, answer: RequestAnswer): void {
    for (const asker of this.waiting.get(requestId) ?? []) if (asker.instance === id) this.resolve(asker, answer);
  }

  rejectAll(error: Error): void {
    for (const askers of this.waiting.values()) for (const asker of askers) this.reject(asker, error);
  }

  /** For one that the batch which stored its request did not answer. */
  private wait(asker: Asker, timeLeft: number, signal: AbortSignal | undefined): void {
    const { clock } = this.environment.timers;
    const { cleanUps } = asker;
    const abort = (): void => this.reject(asker, signal?.reason);
    signal?.addEventListener('abort', abort);
    cleanUps.push(() => signal?.removeEventListener('abort', abort));

    const giveUp = (): void => {
      const job = giveUpJob(asker.instance, asker.requestId, (answer) => this.resolve(asker, answer));
      this.submit(job).catch((error) => this.reject(asker, error));
    };
    // On a virtual clock no worker is behind, and real time does not count.
    const grace = clock === this.environment.platform.clock ? Math.min(Math.floor(timeLeft / 10), longestGrace) : 0;
    cleanUps.push(clock.at(clock.now() + timeLeft + grace, giveUp));
    this.poll.start();
    // Another process may have answered before this one listened.
    this.poll.pollSoon();
    if (signal?.aborted) abort();
  }

  private async read(): Promise<void> {
    this.mustRead = true;
    if (this.isReading) return;
    this.isReading = true;
    while (this.mustRead && this.waiting.size > 0) {
      this.mustRead = false;
      // The record of one who comes during the read may not be in it.
      const askers = [...this.waiting.values()].flatMap((each) => [...each]);
      const idOf = ({ instance, requestId }: Asker): string => recordIdOf(instance, requestId);
      try {
        const rows = await this.environment.store.records({ ids: [...new Set(askers.map(idOf))] });
        const found = new Map(rows.map((row) => [row.id, requestIn(row)]));
        for (const asker of askers) {
          const request = found.get(idOf(asker));
          if (!request || request.isPurged) this.reject(asker, answerIsGone(asker.instance));
          else if (request.answer) this.resolve(asker, request.answer);
        }
      } catch (error) {
        if (!mayPass(error)) for (const asker of askers) this.reject(asker, error);
      }
    }
    this.isReading = false;
  }

  private resolve(asker: Asker, answer: RequestAnswer): void {
    if (this.remove(asker)) asker.resolve(ownCopy(answer) as RequestAnswer);
  }

  private reject(asker: Asker, error: unknown): void {
    if (this.remove(asker)) asker.reject(error);
  }

  /** False if it has been told already. */
  private remove(asker: Asker): boolean {
    if (asker.isDone) return false;
    asker.isDone = true;
    for (const cleanUp of asker.cleanUps) cleanUp();
    const askers = this.waiting.get(asker.requestId);
    if (askers?.delete(asker) && askers.size === 0) this.waiting.delete(asker.requestId);
    if (this.waiting.size === 0) this.poll.stop();
    return true;
  }
}
