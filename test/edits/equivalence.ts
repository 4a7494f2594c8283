/** A program against a rewriting of it that means the same, both from the start, and cancelled at many moments. */
import { Random } from '../simulation/random.js';
import { type Build, build } from './build.js';
import { requireSameFuture } from './future.js';
import { checkInvariants } from './invariants.js';
import { Editor } from './kinds/edit.js';
import { edits } from './kinds/index.js';
import { equivalents } from './kinds/mutations.js';
import { withCancel } from './requests.js';
import type { Tally } from './tally.js';
import { describeProgram, describeRuns, type Trace } from './trace.js';
import { Values } from './values.js';
import { Violation } from './violation.js';
import { type Parked, startTime, World } from './world.js';

const cancelsPerRun = 6;

export async function checkEquivalence(first: Build, starts: readonly Parked[], tally: Tally, trace?: Trace) {
  const random = new Random(`${starts[0].seed} rewritten`);
  const definitions = structuredClone(first.definitions);
  const editor = new Editor(definitions, new Values(random, 'same'));
  for (const kind of [...Object.keys(equivalents), 'finally that only logs']) edits[kind](editor);
  trace?.(`Rewritten:\n${describeProgram(definitions)}`);
  const rewritten = await build(definitions, {});
  if ('errors' in rewritten) throw new Violation('programs build and run', JSON.stringify(rewritten.errors));

  const compare = async (start: Parked, name: string): Promise<number[]> => {
    const [wanted, got] = [await play(start, first), await play(start, rewritten)];
    try {
      checkInvariants(wanted.runs, wanted.cancels);
      requireSameFuture('the same program ends the same', wanted, got);
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      trace?.(describeRuns({ 'as written': wanted.runs, rewritten: got.runs }));
      throw new Violation(error.rule, `In run ${name}: ${error.message}`);
    }
    tally.add('rewritten program compared');
    return wanted.instants;
  };
  for (const start of starts) {
    const instants = await compare(start, start.seed);
    for (const at of new Set(Array.from({ length: cancelsPerRun }, () => random.pick(instants) + 1))) {
      const requests = withCancel(start.requests, at, random);
      await compare({ ...start, requests }, `${start.seed}, stopped at ${at - startTime} ms`);
    }
  }
}

/** `instants` are those at which a history grew. */
async function play(start: Parked, code: Build) {
  const world = new World(start, code);
  await world.deploy(false);
  while (await world.advance());
  const runs = world.runs();
  const instants = new Set([...runs.values()].flatMap(({ history }) => history.map(({ at }) => at)));
  return { runs, calls: world.calls, cancels: world.cancels, instants: [...instants] };
}
