import { recoveriesOf } from '../check/flow.js';
import type { Definition } from '../compat/uses.js';
import { namesBoundBy } from '../model/bindings.js';
import { eventOf } from '../model/events.js';
import { isRemark } from '../model/remarks.js';
import type { Token } from '../model/source.js';
import type { Boundary, Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { bodiesOf, stepsIn, topListsOf } from '../model/walk.js';
import type { Choice } from '../steps/definition.js';
import {
  assignmentsBy,
  declarationsBy,
  isConcurrentLoop,
  kindOf,
  loopConditionOf,
  referencesOf,
  variablesOf,
} from '../steps/lookup.js';
import { cancelledAmong, throughBranches } from './branches.js';
import { Conditions } from './conditions.js';
import { Known } from './known.js';
import type { Ledger } from './ledger.js';
import { afterResult, afterTaking, namesChangedIn, namesSetIn, steadinessIn } from './names.js';
import {
  covers,
  type Exits,
  excuse,
  exitNames,
  exitsBy,
  forget,
  isAlike,
  learn,
  merge,
  mergeExits,
  type Path,
  type Paths,
} from './paths.js';
import { falsy, not, only, truthy, type Values } from './values.js';

type Lists = readonly (readonly Step[])[];

/** Where some steps stand. */
export interface Place {
  /** The names that a handler or another branch may set while they wait. */
  readonly shared: ReadonlySet<string>;
  /** An error or a cancellation is on its way out, so no reply is needed. */
  readonly isUnwinding: boolean;
  /** Another branch may reply meanwhile. */
  readonly isBesideReply?: boolean;
  /** The paths that have come to the start of each loop or retry, so that an inner one does not begin anew each round. */
  readonly starts: Map<object, Paths>;
}

/** Takes the paths of one request through a workflow. It errs towards more paths than a run can take. */
export class Walk {
  private readonly conditions: Conditions;

  constructor(
    private readonly definition: Definition,
    readonly ledger: Ledger,
  ) {
    this.conditions = new Conditions(steadinessIn(definition));
  }

  workflow(): void {
    const { workflow } = this.definition;
    const place: Place = { shared: new Set(['state']), isUnwinding: false, starts: new Map() };
    const start: Path = { standing: 'untaken', known: Known.nothing, entered: 0n };
    for (const { event, steps } of workflow.handlers) {
      const path: Path = this.ledger.names(event) ? { ...start, standing: 'owed', taking: event } : start;
      this.ledger.close(this.list(steps, [path], place).next);
    }
    const body = this.saga([workflow.steps], this.list(workflow.steps, [start], place), place);
    const exits = this.boundary(workflow, [...stepsIn([workflow.steps])], body, place);
    // The steps of the workflow's own `catch` and `finally` may arm undos too.
    this.saga(topListsOf(workflow).slice(1), exits, place);
    this.ledger.close([...exits.next, ...exits.end, ...exits.newRun]);
  }

  list(steps: readonly Step[], paths: Paths, place: Place): Exits {
    let exits = mergeExits({ next: paths });
    for (const step of steps) {
      if (exits.next.length === 0) break;
      exits = mergeExits({ ...exits, next: [] }, this.guarded(step, exits.next, place));
    }
    // A cancellation may still come before the block has ended.
    return mergeExits(exits, { abort: exits.next });
  }

  private guarded(step: Step, before: Paths, place: Place): Exits {
    this.ledger.reach(step, before);
    // A remark may be edited freely, so nothing may depend on what it tests.
    if (isRemark(step)) return mergeExits({ next: merge(before, this.ledger.enterAny([[step]], before)) });
    const paths = forget(before, namesOf(step));
    if (!step.guard) return mergeExits({ abort: paths }, this.bounded(step, paths, place));
    const skipped = { next: this.given(paths, step.guard, falsy), abort: paths };
    return mergeExits(skipped, this.bounded(step, this.given(paths, step.guard, truthy), place));
  }

  private bounded(step: Step, before: Paths, place: Place): Exits {
    if (this.ledger.takes(step) && !place.isUnwinding) this.ledger.close(before, step);
    const isTimed = Boolean(step.timeout ?? step.deadline);
    const settle = (paths: Paths): Paths => (isTimed ? forget(paths, place.shared) : paths);
    const own = [step, ...stepsIn(bodiesOf(step))];
    const tried = this.retried(step, own, settle(before), place);
    // The undo of a cancelled call runs at once.
    const undone = step.compensate ? this.undo([[step]], [step], tried, place) : tried;
    return this.boundary(
      step,
      own,
      exitsBy((name) => settle(undone[name])),
      place,
    );
  }

  /** `own` are the steps that the boundary stands around. */
  private boundary(boundary: Boundary, own: readonly Step[], inner: Exits, place: Place): Exits {
    const recoveries = recoveriesOf(boundary);
    const cut = recoveries.length > 0 ? this.cutShort(own, inner.abort, place) : [];
    const exits = mergeExits(
      inner,
      ...recoveries.map((steps) => this.list(steps, this.ledger.mark(steps, cut), place)),
    );
    const cleanUp = boundary.finally;
    if (!cleanUp) return exits;
    return mergeExits(
      ...exitNames.map((name) => {
        const inside = { ...place, isUnwinding: place.isUnwinding || name === 'abort', starts: new Map() };
        const { next, abort } = this.list(cleanUp, forget(exits[name], place.shared), inside);
        return mergeExits({ [name]: forget(next, place.shared) }, { abort });
      }),
    );
  }

  /** What goes on after an error or a timeout has stopped the steps `own`. */
  private cutShort(own: readonly Step[], aborted: Paths, place: Place): Paths {
    const paths = forget(aborted, place.shared, new Set(own.flatMap((step) => [...namesOf(step)])));
    return this.ledger.isTakenOrAnsweredBy(own) ? excuse(paths) : paths;
  }

  private retried(step: Step, own: readonly Step[], paths: Paths, place: Place): Exits {
    const attempt = (start: Paths): Exits => {
      const entered = this.ledger.enter(step, start);
      return mergeExits({ abort: entered }, this.kind(step, entered, place));
    };
    const { retry } = step;
    if (!retry) return attempt(paths);
    const back = ({ abort }: Exits): Paths =>
      this.ledger.mark(retry, this.ledger.again(own, this.cutShort(own, abort, place)));
    return repeat(retry, paths, place, attempt, back);
  }

  private kind(step: Step, paths: Paths, place: Place): Partial<Exits> {
    const { flow } = kindOf(step);
    switch (flow.is) {
      case 'remark':
        return { next: paths };
      case 'computation':
        return this.computation(step, paths);
      case 'operation':
        return this.operation(step, paths, place);
      case 'jump':
        return { [flow.to]: paths };
      case 'raise':
        return {};
      case 'sequence': {
        const exits = this.list(bodiesOf(step).flat(), paths, place);
        return flow.isSaga ? this.saga(bodiesOf(step), exits, place) : exits;
      }
      case 'choice':
        return this.choice(flow.subject(step), flow.paths(step), paths, place);
      case 'loop':
        return this.loop(step, paths, place);
      case 'branches':
        return throughBranches(this, step, flow.branches(step), flow.endsWith, paths, place);
    }
  }

  private computation(step: Step, paths: Paths): Partial<Exits> {
    let [next, abort] = [paths, paths];
    for (const { key, value } of [...declarationsBy(step), ...assignmentsBy(step)]) {
      abort = merge(abort, next);
      next = learn(next, (known) => this.conditions.assign(known, key.value, value));
    }
    return { next, abort };
  }

  private operation(step: Step, before: Paths, place: Place): Partial<Exits> {
    const { events, answers } = referencesOf(step);
    if (answers) return { next: this.ledger.answers(step) ? this.ledger.reply(step, before) : before };
    const paths = forget(before, place.shared);
    if (!events) return { next: learn(paths, (known) => afterResult(known, step, this.definition)), abort: paths };
    // One that was still held has failed by now.
    const waiting = this.ledger.takes(step)
      ? merge(paths.map(({ known }) => ({ standing: 'untaken', known, entered: 0n })))
      : paths;
    const outcomes = events.map((event) => {
      if (!this.mayTake(step, event)) return [];
      const bound = learn(waiting, (known) => afterTaking(known, step, event, this.definition));
      return this.ledger.names(event)
        ? bound.map((path): Path => ({ ...path, standing: 'owed', taking: event }))
        : bound;
    });
    return { next: merge(...outcomes), abort: waiting };
  }

  /** Whether the `where` of a wait for several can hold for an event of this name. */
  private mayTake(step: Step, event: Token): boolean {
    const name = eventOf(this.definition.workflow, event.value)?.name.value;
    const { choosesBy } = referencesOf(step);
    if (!choosesBy || !name) return true;
    const known = Known.nothing.narrow({ key: 'event.name', names: ['event'] }, only(name));
    return !known || this.conditions.given(known, choosesBy, truthy) !== undefined;
  }

  private choice(subject: Value, choices: readonly Choice[], paths: Paths, place: Place): Exits {
    const others = not(only(...choices.flatMap(({ match }) => (match === undefined ? [] : [match]))));
    const chosen = ({ match }: Choice): Paths => this.given(paths, subject, match === undefined ? others : only(match));
    return mergeExits(...choices.map((choice) => this.list(choice.steps, chosen(choice), place)));
  }

  /** Iterations that run side by side are taken one after the other, and differ only in that a jump cancels some. */
  private loop(step: Step, before: Paths, outer: Place): Exits {
    const bodies = bodiesOf(step);
    const isConcurrent = isConcurrentLoop(step);
    const isBesideReply = outer.isBesideReply || (isConcurrent && this.ledger.isAnsweredIn(bodies));
    const place = isConcurrent
      ? { ...outer, isBesideReply, shared: new Set([...outer.shared, ...namesSetIn(bodies)]) }
      : outer;
    const condition = loopConditionOf(step);
    const variables = new Set(variablesOf(step).map(({ value }) => value));
    const beside = (paths: Paths): Paths => (isConcurrent ? forget(paths, namesChangedIn(bodies)) : paths);
    // The iterations of a `forEach` may be branches, between which others run.
    const between = (paths: Paths): Paths => (condition ? paths : beside(forget(paths, place.shared, variables)));

    let start: Paths = [];
    const round = (paths: Paths): Exits => {
      start = paths;
      const entering = condition ? this.given(paths, condition, truthy) : paths;
      return this.list(bodies.flat(), this.ledger.mark(step.span, this.ledger.again(stepsIn(bodies), entering)), place);
    };
    const exits = repeat(step, between(before), place, round, (last) => between(merge(last.next, last.nextIteration)));
    const cancelled = isConcurrent ? cancelledAmong(beside(exits.abort), before) : [];
    const jumping = (paths: Paths): Paths =>
      isConcurrent && paths.length > 0
        ? this.ledger.mark(step, merge(this.ledger.alongside(exits.abort, before, between(paths)), cancelled))
        : between(paths);
    const left = {
      next: merge(condition ? this.given(start, condition, falsy) : start, jumping(exits.afterLoop)),
      end: jumping(exits.end),
      newRun: jumping(exits.newRun),
    };
    const mayFail = [...stepsIn(bodies)].some((inner) => kindOf(inner).flow.is === 'raise');
    if (!mayFail && !place.isUnwinding && !isBesideReply) {
      const isStuck = (path: Path): boolean =>
        !Object.values(left)
          .flat()
          .some((other) => isAlike(path, other));
      this.ledger.circle(step, step.span, merge(exits.next, exits.nextIteration).filter(isStuck));
    }
    return mergeExits(left, { abort: merge(start, between(exits.abort)) });
  }

  private saga(bodies: Lists, exits: Exits, place: Place): Exits {
    return this.undo(bodies, [...stepsIn(bodies)], exits, place);
  }

  /** Any of the undos of `armed` may run, any number of times. Each sees the names of `bodies` as they once were. */
  private undo(bodies: Lists, armed: readonly Step[], exits: Exits, outer: Place): Exits {
    const undos = armed.flatMap(({ compensate }) => (compensate ? [compensate.steps] : []));
    if (undos.length === 0) return exits;
    const place = { ...outer, isUnwinding: true, starts: new Map() };
    const changed = namesChangedIn(bodies);
    const blur = (paths: Paths): Paths => forget(paths, changed, place.shared);
    const runAny = (paths: Paths): Exits => mergeExits(...undos.map((steps) => this.list(steps, paths, place)));
    const { abort } = repeat(undos, blur(exits.abort), place, runAny, (last) => blur(last.abort));
    return mergeExits(exits, { abort: blur(abort) });
  }

  private given(paths: Paths, value: Value, wanted: Values): Paths {
    return learn(paths, (known) => this.conditions.given(known, value, wanted));
  }
}

/** Runs `once` until what it leads back to its start is nothing new. The last run then stands for them all. */
function repeat(
  owner: object,
  first: Paths,
  { starts }: Place,
  once: (start: Paths) => Exits,
  back: (exits: Exits) => Paths,
): Exits {
  for (let added = first; ; ) {
    const start = merge(starts.get(owner), added);
    starts.set(owner, start);
    const exits = once(start);
    added = back(exits);
    if (covers(start, added)) return exits;
  }
}

function namesOf(step: Step): Set<string> {
  return new Set(namesBoundBy(step).map(({ value }) => value));
}
