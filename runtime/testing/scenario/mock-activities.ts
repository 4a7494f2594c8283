import type { ActivityContext } from '../../client/worker.js';
import { toPayload } from '../../data/data-type.js';
import type { ActivityDeclaration, ErrorDeclaration } from '../../data/declarations.js';
import { durationToMillis } from '../../data/duration.js';
import { InvalidData, LimitExceeded } from '../../data/errors.js';
import type { Json } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import { formatTime } from '../../data/time.js';
import * as builtIns from '../../workflow/built-ins.js';
import type { Program } from '../../workflow/program.js';
import { chooserOf, namedError } from '../answers.js';
import { isSameJson } from '../matching.js';
import type { VirtualClock } from '../virtual-clock.js';
import type { Case, Finding, Reply, ScenarioAnswer } from './case.js';
import { show } from './show.js';

/** One attempt of an activity. */
export interface Attempt {
  readonly activity: string;
  readonly input: Json;
  readonly instanceId: string;
  readonly step: string;
  /** The same for all the attempts of one call. */
  readonly idempotencyKey: string;
}

/** The activities of one run of a case, answered by its mocks on the virtual clock. */
export class MockActivities {
  readonly attempts: Attempt[] = [];
  readonly functions: object;
  /** The idempotency key of a call that fails whatever its mock says. */
  failing: string | undefined;
  private readonly errors = new Map<string, ErrorDeclaration>();

  constructor(
    program: Program,
    private readonly scenario: Case,
    private readonly clock: VirtualClock,
    private readonly limits: Limits,
    private readonly fail: (finding: Finding) => void,
  ) {
    const activities = new Map<string, ActivityDeclaration>();
    // The newest version's declarations come last, and so win.
    for (const workflow of program.workflows.toSorted((a, b) => a.signature.version - b.signature.version)) {
      for (const activity of workflow.activities) activities.set(activity.name, activity);
      for (const error of workflow.errors) this.errors.set(error.name, error);
    }
    this.functions = Object.fromEntries([...activities].map(([name, activity]) => [name, this.mockOf(activity)]));
  }

  private mockOf(activity: ActivityDeclaration): (input: Json | undefined, context: ActivityContext) => unknown {
    const answers = this.scenario.mocks.get(activity.name) ?? [];
    for (const answer of answers) this.checkAhead(activity, answer);
    const choose = chooserOf(answers);

    return (given, { instanceId, step, idempotencyKey }) => {
      const input = given ?? null;
      this.attempts.push({ activity: activity.name, input, instanceId, step, idempotencyKey });
      const reply =
        idempotencyKey === this.failing
          ? { throws: 'Error', message: 'made to fail by --explore' }
          : this.replyTo(activity, input, choose(input));
      // Even an answer that takes no time waits its turn among the timers of that instant.
      return new Promise((resolve, reject) => {
        if (!reply) return;
        this.clock.at(this.clock.now() + durationToMillis(reply.takes ?? '0s'), () => {
          if (reply.throws === undefined) resolve(reply.returns);
          else reject(namedError(String(reply.throws), reply.message?.toString(), reply.data, reply.code));
        });
      });
    };
  }

  /** Gives nothing if the case has failed over it. */
  private replyTo(activity: ActivityDeclaration, input: Json, answer: ScenarioAnswer | undefined): Reply | undefined {
    const reply = answer?.reply ?? {};
    const place = answer?.place ?? this.scenario.place;
    try {
      const scope = { ...builtIns, input, now: () => formatTime(this.clock.now()) };
      const evaluated = typeof reply === 'function' ? this.checked(activity, reply(scope)) : reply;
      if (!activity.output || evaluated.returns !== undefined || evaluated.throws !== undefined) return evaluated;
      const call = activity.input ? `${activity.name} with ${show(input)}` : activity.name;
      this.fail({ place, message: `No mock answers ${call}, and it has an output. Give it "returns" or "throws".` });
    } catch (error) {
      this.refuse(activity, place, error);
    }
    return undefined;
  }

  /** So that a wrong mock fails its case even if no call reaches it. */
  private checkAhead(activity: ActivityDeclaration, { place, when, reply }: ScenarioAnswer): void {
    try {
      if (when !== undefined) checkPattern(activity, when as Json);
      if (typeof reply !== 'function') this.checked(activity, reply);
    } catch (error) {
      this.refuse(activity, place, error);
    }
  }

  private checked(activity: ActivityDeclaration, reply: Reply): Reply {
    if (reply.takes !== undefined) durationToMillis(reply.takes);
    const declared = this.errors.get(String(reply.throws));
    if (!declared?.data && (reply.data ?? null) !== null) {
      throw new InvalidData(`it has "data", but ${reply.throws} is not an error that is declared with any`);
    }
    if (!activity.output && (reply.returns ?? null) !== null) {
      throw new InvalidData('it has "returns", but the activity has no output');
    }
    try {
      if (declared) toPayload(declared.data, reply.data, `The data of ${declared.name}`, this.limits);
      if (reply.returns !== undefined) toPayload(activity.output, reply.returns, 'The result', this.limits);
    } catch (error) {
      // An oversized answer fits its type, and is how a scenario tries the limit.
      if (!(error instanceof LimitExceeded)) throw error;
    }
    return reply;
  }

  private refuse(activity: ActivityDeclaration, place: string, error: unknown): void {
    const reason = error instanceof Error ? error.message : String(error);
    this.fail({ place, message: `The mock of ${activity.name} is wrong: ${reason}` });
  }
}

/** A `when` with a misspelt field would never fit, and the next answer would be taken without a word. */
function checkPattern({ input }: ActivityDeclaration, when: Json): void {
  if (!input) throw new InvalidData('it has "when", but the activity has no input');
  const isPartial = typeof when === 'object' && when !== null;
  const problem = isPartial && isSameJson(input.trim(when), when) ? undefined : input.problem(when);
  if (problem === undefined) return;
  throw new InvalidData(
    `no input can match "when": ${isPartial ? `${show(when)} has a field that the input has not` : problem}`,
  );
}
