import { isDeepStrictEqual } from 'node:util';
import { foldEventName } from '../../../runtime/data/declarations.js';
import { resolveLimits } from '../../../runtime/data/limits.js';
import { executionOptions } from '../../../runtime/host/worker/live-run.js';
import { Execution } from '../../../runtime/workflow/execution.js';
import { replayForRetry } from '../../../runtime/workflow/rescue/replay.js';
import { runToEnd } from '../../../runtime/workflow/sliced.js';
import { atVersion, narrowed } from '../builds.js';
import { asides, type RunRecord, turnStarts } from '../run-record.js';
import type { Simulation } from '../simulation.js';

/** As much of the backlog as a turn has brought in. */
function backlogOf(recorded) {
  let left = recorded.filter(({ place }) => place !== undefined).sort((one, other) => one.place - other.place);
  return {
    take({ names, from, most, wanted = () => true, key }) {
      const events = [];
      let count = 0;
      for (const event of left.filter(({ name, place }) => place >= from && names.includes(foldEventName(name)))) {
        try {
          if (wanted(event) && most > 0 && events.push(event) && ++count === most) break;
        } catch {
          events.push(event);
        }
      }
      left = left.filter((event) => !events.includes(event));
      return { events, next: recorded.find((note) => note.type === 'ValueRecorded' && note.key === key)?.from };
    },
  };
}

/**
 * The live run was pieced together by several workers, through crashes and replays. One execution that is given the
 * same inputs must decide the same to the last byte, from the start and from a replay of any first part.
 */
export function checkReplay(simulation: Simulation, run: RunRecord): void {
  const [first] = run.events;
  if (first.type !== 'WorkflowStarted') return;
  const { world, weather, workflows, database } = simulation;
  const code = workflows.find(({ signature }) => signature.name === run.workflow);
  const own = atVersion(code, first.version);
  const on = (fingerprint: string) => ({ ...(fingerprint.startsWith('y') ? narrowed(own) : own), fingerprint });
  let workflow = on(first.fingerprint);
  const limits = resolveLimits(weather.limits);
  const history = run.events.filter(({ type }) => !asides.has(type));
  const turns = history.flatMap(({ type, place }, index) => (turnStarts.has(type) && place === undefined ? index : []));
  const cut = world.random.pick(turns);

  try {
    let execution = new Execution(workflow, limits, executionOptions);
    for (const [turn, start] of turns.entries()) {
      const input = history[start];
      // A worker with other code has found the past to be the same, and taken the run on.
      const next = history[start + 1];
      const hasMoved = next?.type === 'DefinitionChanged';
      if (start === cut || input.type === 'Retried' || hasMoved) {
        const past = history.slice(0, start);
        const steps = input.plan
          ? replayForRetry({ from: input.from, hasNewInput: 'input' in input || undefined })
          : Execution.replayInSteps;
        const replay = (...given) => runToEnd(steps(...given));
        const retimed = replay({ ...atVersion(code, 7), fingerprint: workflow.fingerprint }, past, limits);
        if (hasMoved) workflow = on(next.fingerprint);
        const replayed = replay(workflow, past, limits, executionOptions);
        const isSame = input.type === 'Retried' || isDeepStrictEqual(replayed.snapshot(), execution.snapshot());
        world.check(isSame, 'replay', 'a replay arrives where the run was', run.id, input);
        const hasSameTimer = retimed.nextTimer()?.until === replayed.nextTimer()?.until;
        world.check(hasSameTimer, 'promise 8', 'replay depends on no duration in the definition', run.id, input);
        execution = replayed;
      }
      const recorded = history.slice(start, turns[turn + 1]);
      const { events } = execution.apply(input, input, backlogOf(recorded));
      const isSame = JSON.stringify(events) === JSON.stringify(recorded);
      world.check(isSame, 'replay', 'the same inputs lead to the same decisions', run.id, recorded, events);
    }

    const stored = [...database.byId.values()].find(({ row }) => row.runId === run.runId);
    if (!stored) return;
    const { state, stage } = execution.snapshot();
    const published = [database.payloadOf(stored, 'state'), JSON.parse(stored.row.details).stage ?? null];
    const isSame = isDeepStrictEqual(published, [JSON.stringify(state), stage]);
    // A worker that stalls after some turns of one batch has nothing to publish them from.
    const mayLag = run.ending?.type === 'WorkflowTerminated' && world.counts.has('stall');
    world.check(isSame || mayLag, 'replay', 'the published state follows from history', run.id, published, state);
  } catch (error) {
    world.check(false, 'replay', 'history replays', run.id, error);
  }
}
