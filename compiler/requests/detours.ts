import type { Definition } from '../compat/uses.js';
import { isRemark } from '../model/remarks.js';
import type { Boundary, Step } from '../model/step.js';
import { bodiesOf, stepsIn, topListsOf } from '../model/walk.js';
import { isConcurrentLoop, joinOf, kindOf, referencesOf } from '../steps/lookup.js';
import type { Ledger } from './ledger.js';
import { allows, anything, common, either, isNone, not, only, type Values } from './values.js';

type Lists = readonly (readonly Step[])[];

/** What may stop a step and still be followed by a reply. It errs towards more, and only grows from a block inwards. */
interface Hope {
  /** By name. */
  readonly errors: Values;
  /** It goes without saying where there are `errors`, since cancelled steps may end with one. */
  readonly cancellation: boolean;
}

/** See `RouteTable` in the runtime. */
export interface Detours {
  readonly afterError: ReadonlyMap<string, readonly Step[]>;
  readonly afterOtherErrors: readonly Step[];
  readonly afterCancellation: readonly Step[];
  readonly shared: readonly Step[];
}

const none: Hope = { errors: only(), cancellation: false };
const all: Hope = { errors: anything, cancellation: true };

/** From which steps an error or a cancellation can lead to a reply. `ledger` has been through the walk. */
export function detoursOf(definition: Definition, ledger: Ledger): Detours {
  const hopes = [...new Hopes(definition, ledger).byStep].filter(([step]) => ledger.mayBeHeldAt(step));
  const where = (holds: (hope: Hope, step: Step) => boolean): Step[] =>
    hopes.flatMap(([step, hope]) => (holds(hope, step) ? [step] : []));
  const names = new Set(hopes.flatMap(([, { errors }]) => errors.listed.map(String)));
  return {
    afterError: new Map([...names].map((name) => [name, where(({ errors }) => allows(errors, name))])),
    afterOtherErrors: where(({ errors }) => !errors.isOnly),
    afterCancellation: where(({ errors, cancellation }) => cancellation && isNone(errors)),
    shared: where((_, step) => isConcurrent(step) && ledger.isHeldAt(step) && ledger.isAnsweredIn(bodiesOf(step))),
  };
}

class Hopes {
  readonly byStep = new Map<Step, Hope>();

  constructor(
    private readonly definition: Definition,
    private readonly ledger: Ledger,
  ) {
    const { workflow } = definition;
    const inside = this.boundary(workflow, this.saga(topListsOf(workflow).slice(1), none));
    this.list(workflow.steps, this.saga([workflow.steps], inside));
  }

  private list(steps: readonly Step[] | undefined, hope: Hope): void {
    for (const step of steps ?? []) this.step(step, hope);
  }

  private step(step: Step, outer: Hope): void {
    const { ledger } = this;
    const { flow } = kindOf(step);
    let hope = this.boundary(step, outer);
    if (step.compensate) this.list(step.compensate.steps, this.saga([step.compensate.steps], hope));
    // A cancelled step forgets an error that it would have tried again.
    if (step.retry && (ledger.leadsToReply(step.retry) || hasAny(hope))) hope = all;
    if (flow.is === 'sequence' && flow.isSaga) hope = this.saga(bodiesOf(step), hope);
    // The error of one branch may take the place of another's.
    if (isConcurrent(step) && !isNone(hope.errors)) hope = all;
    if (ledger.leadsToReply(step) || this.beatsTimeout(step)) {
      hope = { ...hope, cancellation: true };
    }
    this.byStep.set(step, hope);
    this.list(bodiesOf(step).flat(), hope);
  }

  /** Gives the hope of what it stands around. */
  private boundary(boundary: Boundary, outer: Hope): Hope {
    const { finally: cleanUp = [], catch: caught, onTimeout } = boundary;
    const leads = (steps: readonly Step[] | undefined): boolean => this.ledger.leadsToReply(steps);
    this.list(cleanUp, outer);
    // An error of the clean-up takes the place of what stopped the steps.
    const mayReplace = !isNone(outer.errors) && !cleanUp.every(isRemark);
    const cleaned = mayReplace || this.ledger.isAnsweredIn([cleanUp]) ? all : outer;

    const named = caught?.byName ?? [];
    for (const steps of [...named.map((branch) => branch.steps), caught?.else]) this.list(steps, cleaned);
    const namesOf = (branches: typeof named): Values => only(...branches.map(({ name }) => name.value));
    const others = common(not(namesOf(named)), leads(caught?.else) ? anything : only());
    const errors = either(cleaned.errors, either(namesOf(named.filter(({ steps }) => leads(steps))), others));

    this.list(onTimeout, { ...cleaned, errors });
    return { errors, cancellation: cleaned.cancellation || leads(onTimeout) };
  }

  private saga(bodies: Lists, outer: Hope): Hope {
    const undos = [...stepsIn(bodies)].flatMap(({ compensate }) => (compensate ? [compensate.steps] : []));
    if (undos.length === 0) return outer;
    return this.ledger.isAnsweredIn(undos) || allows(outer.errors, 'CompensationFailed') ? all : outer;
  }

  /** A transactional call that had committed when its time ran out counts as done. */
  private beatsTimeout(step: Step): boolean {
    const activity = this.definition.declarations.activities.get(referencesOf(step).activity?.value ?? '');
    return Boolean(activity?.transactional && (step.timeout ?? step.deadline));
  }
}

function hasAny({ errors, cancellation }: Hope): boolean {
  return cancellation || !isNone(errors);
}

function isConcurrent(step: Step): boolean {
  return joinOf(step) !== undefined || isConcurrentLoop(step);
}
