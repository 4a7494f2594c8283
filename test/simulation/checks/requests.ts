import { isDeepStrictEqual } from 'node:util';
import type { RequestAnswer } from '../../../runtime/client/engine.js';
import type { EventRaised, RecordedEvent } from '../../../runtime/core/history.js';
import { isFinal } from '../../../runtime/data/status.js';
import type { StoredRequest } from '../../../runtime/host/requests/record.js';
import type { Commit } from '../database.js';
import { endings, lifeOf, type RunRecord, turnStarts } from '../run-record.js';
import type { Simulation } from '../simulation.js';
import { idOf } from './mail.js';
import { isWithin, pathOf } from './undos.js';

/** A little less than the host remembers a request whose id was made up. */
const madeUpLifetime = 3_500_000;

/** All that has become of one request, however often it was asked. */
export interface Story {
  readonly id: string;
  readonly to: string;
  /** How many commits there had been, and the time, when it was first asked. */
  readonly since: number;
  readonly began: number;
  attempts: number;
  mayExpire?: boolean;
  /** The instance that has it, and the commit that first brought it to one. */
  life?: string;
  arrivedIn?: number;
  /** The `id` in its payload. */
  letter?: string;
  taking?: { readonly run: RunRecord; readonly seq: number };
  /** The first event that settled it: a reply, a failure, a withdrawal, or the end of its instance. */
  outcome?: RecordedEvent | undefined;
  /** `retry()` opens the request of a step again, if it was taken and had no reply. These settled it after that. */
  laterOutcomes?: RecordedEvent[];
  /** Why it must never be taken. */
  barredBy?: unknown;
  /** The first answer that a caller was given, other than that it is still under way. */
  answer?: RequestAnswer;
}

/** Follows each request through the histories, and holds against that what callers and `ask` steps are told. */
export class Requests {
  private readonly stories = new Map<string, Story>();
  /** For each instance id, the last commit in which a purge or a fresh start made it forget its requests. */
  private readonly forgottenIn = new Map<string, number>();

  constructor(private readonly simulation: Simulation) {}

  /** `id` is a caller's token, or the id that a step gives its request. */
  asked(id: string, to: string): Story {
    const { world, ledger } = this.simulation;
    const story = this.stories.get(id) ?? { id, to, since: ledger.commits, began: world.now, attempts: 0 };
    this.stories.set(id, story);
    story.attempts++;
    return story;
  }

  wasForgotten({ to, since, began, mayExpire }: Story): boolean {
    const { world } = this.simulation;
    return (
      this.forgottenIn.get(to) >= since || (mayExpire && (world.hasSteppedFar || world.now - began > madeUpLifetime))
    );
  }

  /** Whether a repeat may rightly have counted as a new request. */
  isSplit(story: Story): boolean {
    return story.attempts > 1 && this.wasForgotten(story);
  }

  mayComeAgain(event: EventRaised): boolean {
    const story = this.stories.get(idOf(event));
    return story.mayExpire && this.isSplit(story);
  }

  begin({ changes }: Commit): void {
    for (const id of changes.clearEventIds) this.forgottenIn.set(id, this.simulation.ledger.commits);
  }

  arrived(life: string, event: EventRaised): void {
    const story = this.stories.get(idOf(event)) ?? this.madeAgain(idOf(event));
    // It has gone on to the instance that it asked for.
    if (!story.taking || this.isSplit(story)) story.outcome = undefined;
    Object.assign(story, { life, letter: event.data.id });
    story.arrivedIn ??= this.simulation.ledger.commits;
  }

  recorded(run: RunRecord, event: RecordedEvent): void {
    const { type } = event;
    if (type === 'AskScheduled') this.stepAsked(event);
    else if (type === 'AskAbandoned') for (const story of this.chainOf(event.request)) this.bar(story, event);
    else if (type === 'AskAnswered' || type === 'AskFailed') this.stepTold(run, event);
    else if (typeof event.request === 'string') this.follow(run, event);
    else if (type === 'RequestAnswered') this.repliedToNone(run, event);
    else if (type === 'EventsDiscarded' && event.step.endsWith('After')) this.leftBlock(run, event);
    else if (endings.has(type)) {
      for (const story of this.stories.values()) {
        if (story.life === run.life && type !== 'WorkflowContinued') this.settledAgain(story, event);
        if (story.life !== run.life || story.outcome) continue;
        if (type !== 'WorkflowContinued') story.outcome = event;
        else this.check(!story.taking, story, 'a run fails the requests that it leaves with no reply', event);
      }
    }
  }

  told(story: Story, answer: RequestAnswer): void {
    const { world } = this.simulation;
    world.note(`request ${answer.status}${answer.taken === false ? ', not taken' : ''}`, story.id, answer);
    if (answer.taken === false) {
      this.check(!story.taking, story, 'nobody is told "not taken" of a request that was', answer);
      this.bar(story, answer);
    }
    const isGiven = [story.outcome, ...(story.laterOutcomes ?? [])].some((outcome) =>
      isTrue(answer, { ...story, outcome }),
    );
    this.check(isGiven, story, 'an answer is the one that history gave to that request', answer);
    if ((answer.status === 'TimedOut' && answer.taken) || story.laterOutcomes) return;
    if (story.answer) world.note('request answered again', story.id);
    story.answer ??= answer;
    this.check(isDeepStrictEqual(story.answer, answer), story, 'all answers to one request agree', answer);
  }

  /** Whether an instance that has not ended has yet to settle it. */
  isOpen(story: Story): boolean {
    const row = this.simulation.database.byId.get(story.to)?.row;
    const isSettled = !this.isSplit(story) && (story.outcome ?? story.barredBy) && !this.isReopened(story);
    return !isSettled && row !== undefined && lifeOf(row) === story.life && !isFinal(row.status);
  }

  /** For the `AskScheduled` or `AskAbandoned` of a step that has no answer. */
  isAwaited({ request }): boolean {
    return this.chainOf(request.id ?? request).some((story) => this.isOpen(story));
  }

  /** Whether an unread request with `orStart` needs no new instance. */
  isSettled(event: EventRaised): boolean {
    const { taking, barredBy, to } = this.stories.get(idOf(event));
    const stored = this.stored().find(({ instance, header }) => instance === to && header.id === event.request.id);
    return Boolean(taking ?? barredBy) || !stored || stored.answer?.status === 'TimedOut';
  }

  checkRecords({ changes }: Commit): void {
    const { world, database } = this.simulation;
    if (changes.writes.length + changes.removed.length === 0) return;
    for (const request of this.stored()) {
      const row = database.byId.get(request.instance)?.row;
      // One whose id was made up stays for its time, in case the call is repeated.
      const mayStay = request.isPurged || (request.expiresAt && request.answer);
      world.check(row || mayStay, 'requests', "a request's record goes with its instance", request);
      world.check(
        request.answer || mayStay || !isFinal(row?.status),
        'requests',
        'an end answers every request',
        request,
        row,
      );
    }
  }

  private stored(): (StoredRequest & { instance: string })[] {
    const rows = this.simulation.database.recordsOf('request');
    return rows.map(({ id, content }) => ({ instance: JSON.parse(id.split(' ')[1]), ...content }));
  }

  private follow(run: RunRecord, event): void {
    const raised = run.events.findLast(({ type, request }) => type === 'EventRaised' && request?.id === event.request);
    const story = this.stories.get(idOf(raised));
    const { taking } = story;
    if (event.type === 'EventTaken' || event.type === 'EventHandled') {
      this.simulation.world.note(taking ? 'request taken again' : 'request taken', story.id);
      // A step that asks its own instance withdraws the request only once that turn is over.
      const turn = run.events.slice(
        run.events.findLastIndex(({ type, place }) => turnStarts.has(type) && place === undefined),
      );
      if (turn.includes(story.barredBy) && story.barredBy.type === 'AskAbandoned') story.barredBy = undefined;
      this.check(!story.barredBy, story, 'a request is never taken after it was given up', event);
      this.check(!taking || taking.run.isTakenBack(taking.seq), story, 'a request is taken once', event);
      story.taking = { run, seq: event.seq };
      return;
    }
    if (event.type === 'RequestWithdrawn') {
      this.check(taking?.run !== run, story, 'retry() offers again a request that had been taken', event);
      // A caller is told when it gives up, and a step at once.
      if (story.id === story.letter) return;
      this.bar(story, event);
    } else {
      this.check(taking?.run === run, story, 'only a request that was taken is answered', event);
      const { id } = event.output ?? event.error.data ?? {};
      const isOwn = event.type === 'RequestFailed' || id === raised.data.id;
      this.check(isOwn, story, 'a reply goes to the request that its branch took', event);
    }
    this.settledAgain(story, event);
    story.outcome ??= event;
  }

  private settledAgain(story: Story, event: RecordedEvent): void {
    const { id, letter, taking, outcome } = story;
    const mayBeReopened =
      id !== letter && taking && ['WorkflowFailed', 'WorkflowCancelled', 'RequestFailed'].includes(outcome?.type);
    if (
      mayBeReopened &&
      taking.run.events.some(({ type }) => ['WorkflowFailed', 'WorkflowCancelled', 'WentBack'].includes(type))
    )
      story.laterOutcomes = [...(story.laterOutcomes ?? []), event];
  }

  private isReopened({ id, letter, outcome }: Story): boolean {
    const isOpen = ({ header, taken, answer }: StoredRequest): boolean => header.id === id && taken && !answer;
    return id !== letter && outcome?.type !== 'RequestAnswered' && this.stored().some(isOpen);
  }

  private repliedToNone({ id, events }: RunRecord, event: RecordedEvent): void {
    const wasCancelled = events.some(({ type }) => type === 'CancelRequested');
    this.simulation.world.check(wasCancelled, 'requests', 'a request stays open while a reply can follow', id, event);
  }

  /** The mark stands after the block that takes a request and replies. */
  private leftBlock(run: RunRecord, mark): void {
    const wait = mark.step.replace(/After$/, 'Wait');
    for (const story of this.stories.values()) {
      const taken = story.taking?.run === run && run.events[story.taking.seq - 1];
      if (!taken?.step?.endsWith(wait) || !isWithin(pathOf(taken), pathOf(mark))) continue;
      this.check(story.outcome, story, 'a request fails as soon as no reply can follow', mark);
    }
  }

  /** A retry may give up a request that never reached anybody, and a later one make it after all. */
  private stepAsked({ request, to }): void {
    const story = this.asked(request.id, to);
    if (!story.life) story.barredBy = undefined;
  }

  private stepTold(run: RunRecord, event): void {
    const { request } = run.events.findLast(({ type, key }) => type === 'AskScheduled' && key === event.key) ?? {};
    if (!request) {
      const isRight = run.wasRetried && event.error?.data?.taken === false;
      this.simulation.world.check(isRight, 'requests', 'a request that was never made is not taken', run.id, event);
      return;
    }
    const chain = this.chainOf(request.id);
    const { name, data } = event.error ?? {};
    let answer: RequestAnswer = { status: 'Replied', output: event.output };
    if (name === 'Refused') answer = { status: 'Failed', error: { name, data }, taken: true };
    else if (name === 'RequestFailed') answer = { status: 'Failed', ...data };
    else if (name) {
      this.check(run.wasRetried || !chain[0].life, chain[0], 'a refused request is not made', event);
      return;
    }
    // A later request of a step that was retried may have been refused before any history or inbox had it.
    if (run.wasRetried && answer.taken === false && chain.at(-1).outcome) return;
    this.told(chain.at(-1), answer);
  }

  /** After `retry()`, a step makes a request in place of one that failed. */
  private madeAgain(id: string): Story {
    const { world } = this.simulation;
    const chain = this.chainOf(id.replace(/\++$/, ''));
    for (const earlier of chain) {
      const hasFailed = !earlier.taking || (earlier.outcome && !('output' in earlier.outcome));
      this.check(hasFailed, earlier, 'a step asks again only after its request has failed', id);
      this.bar(earlier, id);
    }
    world.note('request made again', id);
    return Object.assign(this.asked(id, chain[0].to), { attempts: 2, since: chain[0].since });
  }

  private chainOf(id: string): Story[] {
    return [...this.stories.values()].filter((story) => story.id.startsWith(id));
  }

  private bar(story: Story, cause: unknown): void {
    if (!story.taking) story.barredBy ??= cause;
  }

  private check(holds: unknown, story: Story, claim: string, ...evidence: unknown[]): void {
    if (holds || this.isSplit(story)) return;
    const shown = { ...story, taking: story.taking && `${story.taking.run.runId} ${story.taking.seq}` };
    this.simulation.world.check(false, 'requests', claim, shown, ...evidence);
  }
}

function isTrue(answer: RequestAnswer, { taking, outcome }: Story): boolean {
  if (answer.status === 'Replied')
    return outcome?.type === 'RequestAnswered' && isDeepStrictEqual(answer.output, outcome.output);
  if (!answer.taken) return true;
  if (answer.status === 'TimedOut' || !taking || !outcome) return answer.status === 'TimedOut' && taking !== undefined;
  const { name, data } = outcome.error ?? { name: outcome.type.replace('Workflow', ''), data: null };
  return answer.error.name === name && isDeepStrictEqual(answer.error.data, data);
}
