import { foldEventName } from '../../runtime/data/declarations.js';
import type { EventDeclaration, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Step } from '../model/step.js';
import { listsOf, stepsIn, stepsOf } from '../model/walk.js';
import { referencesOf } from '../steps/lookup.js';
import { isAlike, merge, type Path, type Paths } from './paths.js';

type Place = Pick<Token, 'span'>;
type Lists = readonly (readonly Step[])[];

export interface Unanswered {
  /** The last step on the way. */
  readonly last: Step | undefined;
  /** The next wait, if it comes to one. */
  readonly next?: Place | undefined;
  /** The loop that never ends, if it comes to one. */
  readonly loop?: Place;
}

export interface Findings {
  /** The steps that can be entered between a wait for the request and its reply. Any other makes the request fail. */
  readonly toReply: ReadonlySet<Step>;
  /** Each taking that can go without a reply. */
  readonly unanswered: ReadonlyMap<Token, Unanswered>;
  /** Each reply that never has a request to answer, and whether that is because another always comes first. */
  readonly needless: ReadonlyMap<Step, boolean>;
}

/** What the steps do to one request, and the record of what the paths through them came to. */
export class Ledger {
  private readonly bits: ReadonlyMap<Step, bigint>;
  private toReply = 0n;
  private readonly unanswered = new Map<Token, Unanswered>();
  /** The bits of places that are no steps. */
  private readonly marks = new Map<object, bigint>();
  private readonly heldAt = new Set<Step>();
  private readonly endless: { loop: Step; round: object; paths: Paths }[] = [];
  private readonly atReplies = new Map<Step, Set<Path['standing']>>();

  constructor(
    private readonly workflow: Workflow,
    private readonly request: EventDeclaration,
  ) {
    this.bits = new Map([...stepsOf(workflow)].map((step, index) => [step, 1n << BigInt(index)]));
  }

  names(token: Token | undefined): boolean {
    return token !== undefined && foldEventName(token.value) === foldEventName(this.request.name.value);
  }

  takes(step: Step): boolean {
    return referencesOf(step).events?.some((token) => this.names(token)) ?? false;
  }

  answers(step: Step): boolean {
    return this.names(referencesOf(step).answers);
  }

  isTakenOrAnsweredBy(steps: Iterable<Step>): boolean {
    return [...steps].some((step) => this.takes(step) || this.answers(step));
  }

  /** The paths on which the steps `own` begin again. A request that they took, and were cut off from, ends here. */
  again(own: Iterable<Step>, paths: Paths): Paths {
    const takings = new Set([...own].flatMap((step) => referencesOf(step).events ?? []));
    const isLeft = ({ standing, taking }: Path): boolean => standing === 'excused' && takings.has(taking as Token);
    return merge(paths.map((path) => (isLeft(path) ? { standing: 'untaken', known: path.known, entered: 0n } : path)));
  }

  enter(step: Step, paths: Paths): Paths {
    return this.passing(this.bits.get(step) ?? 0n, paths).map((path) => ({ ...path, last: step }));
  }

  isAnsweredIn(lists: Lists): boolean {
    return [...stepsIn(lists)].some((step) => this.answers(step));
  }

  /** The paths have come to the step, whether or not they will enter it. */
  reach(step: Step, paths: Paths): void {
    if (paths.some(({ taking }) => taking)) this.heldAt.add(step);
  }

  isHeldAt(step: Step): boolean {
    return this.heldAt.has(step);
  }

  /** As the step begins, or from some time within it. */
  mayBeHeldAt(step: Step): boolean {
    return this.isHeldAt(step) || [step, ...stepsIn(listsOf(step))].some((inner) => this.takes(inner));
  }

  /** The paths pass `place`: the steps of a recovery or of a round, a retry, or a block that has cancelled branches. */
  mark(place: object, paths: Paths): Paths {
    const bit = this.marks.get(place) ?? 1n << BigInt(this.bits.size + this.marks.size);
    this.marks.set(place, bit);
    return this.passing(bit, paths);
  }

  leadsToReply(place: object | undefined): boolean {
    return place !== undefined && (this.toReply & (this.marks.get(place) ?? 0n)) !== 0n;
  }

  /** Adds to `paths` what the cancelled branches had entered with the request that was held `before` them. */
  alongside(aborted: Paths, before: Paths, paths: Paths): Paths {
    const kept = aborted.filter((path) => before.some((start) => isAlike(path, start)));
    return this.passing(
      kept.reduce((all, { entered }) => all | entered, 0n),
      paths,
    );
  }

  /** The paths go round a loop that only an error or a cancellation can end. `round` is marked as each round begins. */
  circle(loop: Step, round: object, paths: Paths): void {
    this.endless.push({ loop, round, paths });
  }

  /** For steps that may be entered in any order. */
  enterAny(lists: Lists, paths: Paths): Paths {
    const bits = [...stepsIn(lists)].reduce((all, step) => all | (this.bits.get(step) ?? 0n), 0n);
    return this.passing(bits, paths);
  }

  reply(step: Step, paths: Paths): Paths {
    const seen = this.atReplies.get(step) ?? new Set();
    for (const { standing, entered } of paths) {
      this.atReplies.set(step, seen.add(standing));
      this.toReply |= entered;
    }
    return merge(paths.map((path) => (path.taking ? { standing: 'answered', known: path.known, entered: 0n } : path)));
  }

  /** The paths have come to the end, or to the `next` wait for the request. */
  close(paths: Paths, next?: Place): void {
    this.miss(paths, { next });
  }

  result(): Findings {
    for (const { loop, round, paths } of this.endless) if (!this.leadsToReply(round)) this.miss(paths, { loop });
    const stepsAt = (bits: bigint): Step[] => [...this.bits].flatMap(([step, bit]) => (bits & bit ? [step] : []));
    const inHandlers = new Set(stepsIn(this.workflow.handlers.map(({ steps }) => steps)));
    const idle = [...this.atReplies].filter(([, seen]) => !seen.has('owed') && !seen.has('excused'));
    return {
      toReply: new Set(stepsAt(this.toReply).filter((step) => !this.takes(step) && !inHandlers.has(step))),
      unanswered: this.unanswered,
      needless: new Map(idle.map(([step, seen]) => [step, !seen.has('untaken')])),
    };
  }

  private miss(paths: Paths, goal: Omit<Unanswered, 'last'>): void {
    for (const { standing, taking, last } of paths) {
      if (standing === 'owed' && taking && !this.unanswered.has(taking)) this.unanswered.set(taking, { last, ...goal });
    }
  }

  private passing(bits: bigint, paths: Paths): Paths {
    return paths.map((path) => (path.taking ? { ...path, entered: path.entered | bits } : path));
  }
}
