import { foldEventName } from '../../runtime/data/declarations.js';
import type { EventDeclaration, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Step } from '../model/step.js';
import { stepsIn, stepsOf } from '../model/walk.js';
import { referencesOf } from '../steps/lookup.js';
import { merge, type Path, type Paths } from './paths.js';

type Place = Pick<Token, 'span'>;
type Lists = readonly (readonly Step[])[];

export interface RequestFlow {
  /** The steps that can be entered between a wait for the request and its reply. Any other makes the request fail. */
  readonly toReply: ReadonlySet<Step>;
  /** Each taking that can go without a reply, with the last step on the way, and the next wait if it comes to one. */
  readonly unanswered: ReadonlyMap<Token, { readonly last: Step | undefined; readonly next: Place | undefined }>;
  /** Each reply that never has a request to answer, and whether that is because another always comes first. */
  readonly needless: ReadonlyMap<Step, boolean>;
}

/** What the steps do to one request, and the record of what the paths through them came to. */
export class Ledger {
  private readonly bits: ReadonlyMap<Step, bigint>;
  private toReply = 0n;
  private readonly unanswered = new Map<Token, { last: Step | undefined; next: Place | undefined }>();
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

  /** For steps that run side by side, in no known order. */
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
    for (const { standing, taking, last } of paths) {
      if (standing === 'owed' && taking && !this.unanswered.has(taking)) this.unanswered.set(taking, { last, next });
    }
  }

  result(): RequestFlow {
    const stepsAt = (bits: bigint): Step[] => [...this.bits].flatMap(([step, bit]) => (bits & bit ? [step] : []));
    const inHandlers = new Set(stepsIn(this.workflow.handlers.map(({ steps }) => steps)));
    const idle = [...this.atReplies].filter(([, seen]) => !seen.has('owed') && !seen.has('excused'));
    return {
      toReply: new Set(stepsAt(this.toReply).filter((step) => !this.takes(step) && !inHandlers.has(step))),
      unanswered: this.unanswered,
      needless: new Map(idle.map(([step, seen]) => [step, !seen.has('untaken')])),
    };
  }

  private passing(bits: bigint, paths: Paths): Paths {
    return paths.map((path) => (path.taking ? { ...path, entered: path.entered | bits } : path));
  }
}
