/** One seed: a program, a few runs of it parked at several points, and several lines of edits deployed over each. */
import { Random } from '../simulation/random.js';
import { type Build, build } from './build.js';
import { type Deployment, deploy, type Project, type Route, rollBack, together } from './deployments.js';
import { checkEquivalence } from './equivalence.js';
import { randomDefinitions } from './generator.js';
import { acceptedEdits } from './kinds/accepted.js';
import { edits } from './kinds/index.js';
import { typeChecker } from './optional-typecheck.js';
import { type Point, pointsOf } from './points.js';
import { Tally } from './tally.js';
import { describeDeployment, describeProgram, type Trace } from './trace.js';
import { tryLine } from './trial.js';
import { type Rule, Violation } from './violation.js';
import type { Parked } from './world.js';

export interface Options {
  readonly trace?: Trace;
  /** Runs the type checker in every build. */
  readonly typecheck?: boolean;
  /** Makes only one edit, of this kind, to the released program. `rewritten` only compares it with its rewriting. */
  readonly edit?: string;
}

export interface Report {
  readonly tally: Tally;
  readonly violation?: { readonly rule: Rule; readonly message: string };
}

interface Subject {
  readonly first: Build;
  readonly released: Project;
  readonly points: readonly Point[];
  /** Each run before its first turn. */
  readonly starts: readonly Parked[];
}

const linesPerSeed = 8;
const runsPerSeed = 3;

/** The seeds that have been run with `edit`, as one program then serves many kinds. */
const subjects = new Map<number, Subject>();
const mostSubjects = 20;

export async function runSeed(seed: number, { trace, typecheck = false, edit }: Options = {}): Promise<Report> {
  typeChecker.isOn = typecheck;
  const tally = new Tally();
  try {
    const subject = (!trace && subjects.get(seed)) || (await subjectOf(seed, tally, trace));
    if (edit && subjects.size < mostSubjects) subjects.set(seed, subject);
    if (!edit || edit === 'rewritten') await checkEquivalence(subject.first, subject.starts, tally, trace);
    if (edit === 'rewritten') return { tally };
    for (let line = 0; line <= (edit ? 0 : linesPerSeed); line++) {
      const random = new Random(`${seed} ${edit ?? line}`);
      const only = edit ?? (line === linesPerSeed ? severalAccepted(random) : undefined);
      const plan = only ? onePlan(only) : randomPlan(seed * linesPerSeed + line, random);
      const deployments = await deployAll(subject.released, plan, random, tally, trace);
      if (deployments.length > 0 && random.chance(0.25)) deployments.push(rollBack(subject.first, deployments));
      for (const point of subject.points) await tryLine(point, subject.first, deployments, { random, tally, trace });
    }
    return { tally };
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
    return { tally, violation: { rule: error.rule, message: error.message } };
  }
}

async function subjectOf(seed: number, tally: Tally, trace: Trace | undefined): Promise<Subject> {
  const definitions = randomDefinitions(new Random(seed));
  trace?.(describeProgram(definitions));
  const first = await build(definitions, {});
  if ('errors' in first) throw new Violation('programs build and run', JSON.stringify(first.errors));
  tally.add('program');
  const runs: Point[][] = [];
  for (let run = 0; run < runsPerSeed; run++) runs.push(await pointsOf(first, `${seed}.${run}`, trace));
  const starts = runs.map(([start]) => start.parked);
  return { first, starts, points: runs.flat(), released: { definitions, frozen: first.release() } };
}

/** The edits to try, in order, until `length` of them have been deployed. */
interface Plan {
  readonly edits: readonly { readonly kind: string; readonly route: Route }[];
  readonly length: number;
}

function severalAccepted(random: Random): string {
  return Array.from({ length: 10 }, () => random.pick(Object.keys(acceptedEdits))).join(together);
}

function onePlan(kind: string): Plan {
  return { edits: [{ kind, route: 'released' }], length: 1 };
}

/** The first edits of the lines take the kinds in turn, so that few seeds make them all. */
function randomPlan(number: number, random: Random): Plan {
  const kinds = Object.keys(edits);
  const isUnreleased = random.chance(0.2);
  const length = random.pick([1, 1, 1, 2, 2, 3]);
  const route = (released: number): Route =>
    isUnreleased ? 'unreleased' : random.weighted({ released, 'version raised': 1, 'frozen file edited': 1 });
  const others = Array.from({ length: length + 2 }, () => ({ kind: random.pick(kinds), route: route(4) }));
  return { edits: [{ kind: kinds[number % kinds.length], route: route(12) }, ...others], length };
}

async function deployAll(released: Project, plan: Plan, random: Random, tally: Tally, trace: Trace | undefined) {
  let project = plan.edits[0].route === 'unreleased' ? { ...released, frozen: {} } : released;
  const deployments: Deployment[] = [];
  for (const [index, edit] of plan.edits.entries()) {
    if (deployments.length === plan.length) break;
    const deployment = await deploy(project, { ...edit, name: `e${index}x` }, random, tally);
    if (!deployment) continue;
    trace?.(describeDeployment(project, deployment, deployments.length));
    deployments.push(deployment);
    project = { definitions: deployment.build.definitions, frozen: deployment.frozen };
  }
  return deployments;
}
