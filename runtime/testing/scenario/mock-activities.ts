import type { ActivityContext, ProgressContext } from '../../client/worker.js';
import { type DataType, toPayload } from '../../data/data-type.js';
import type { ActivityDeclaration, ErrorDeclaration } from '../../data/declarations.js';
import { durationToMillis, formatDuration } from '../../data/duration.js';
import { InvalidData, LimitExceeded } from '../../data/errors.js';
import type { Json } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import { formatTime } from '../../data/time.js';
import * as builtIns from '../../workflow/built-ins.js';
import type { Program } from '../../workflow/program.js';
import { chooserOf, namedError } from '../answers.js';
import { isSameJson } from '../matching.js';
import { type Timing, timingOf, untilAborted } from '../timing.js';
import type { VirtualClock } from '../virtual-clock.js';
import type { Case, Finding, Reply, ScenarioAnswer } from './case.js';
import { show } from './show.js';

type MockContext = ActivityContext & Partial<ProgressContext<unknown>>;

export const mishapMessage = 'made to fail by --explore';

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

  private mockOf(activity: ActivityDeclaration): (input: Json | undefined, context: MockContext) => unknown {
    const answers = this.scenario.mocks.get(activity.name) ?? [];
    for (const answer of answers) this.checkAhead(activity, answer);
    const choose = chooserOf(answers);

    return (given, context) => {
      const { instanceId, step, idempotencyKey, progress = null } = context;
      const input = given ?? null;
      this.attempts.push({ activity: activity.name, input, instanceId, step, idempotencyKey });
      const reply =
        idempotencyKey === this.failing
          ? { throws: 'Error', message: mishapMessage }
          : this.replyTo(activity, { input, progress }, choose(input, progress));
      return reply ? this.answer(reply, context) : new Promise(() => {});
    };
  }

  private async answer(reply: Reply, context: MockContext): Promise<unknown> {
    const { reports, takes } = timingOfReply(reply);
    const start = this.clock.now();
    // Even an answer that takes no time waits its turn among the timers of that instant.
    const reach = (time: number): Promise<void> =>
      untilAborted(new Promise((resolve) => this.clock.at(start + time, resolve)), context.signal);
    for (const { at, value } of reports) {
      await reach(at);
      context.report?.(value);
    }
    await reach(takes);
    if (reply.throws === undefined) return reply.returns;
    throw namedError(String(reply.throws), reply.message?.toString(), reply.data, reply.code);
  }

  /** Gives nothing if the case has failed over it. */
  private replyTo(
    activity: ActivityDeclaration,
    given: { input: Json; progress: unknown },
    answer: ScenarioAnswer | undefined,
  ): Reply | undefined {
    const reply = answer?.reply ?? {};
    const place = answer?.place ?? this.scenario.place;
    try {
      const scope = { ...builtIns, ...given, now: () => formatTime(this.clock.now()) };
      const evaluated = typeof reply === 'function' ? this.checked(activity, reply(scope)) : reply;
      if (!activity.output || evaluated.returns !== undefined || evaluated.throws !== undefined) return evaluated;
      const call = activity.input ? `${activity.name} with ${show(given.input)}` : activity.name;
      this.fail({ place, message: `No mock answers ${call}, and it has an output. Give it "returns" or "throws".` });
    } catch (error) {
      this.refuse(activity, place, error);
    }
    return undefined;
  }

  /** So that a wrong mock fails its case even if no call reaches it. */
  private checkAhead(activity: ActivityDeclaration, { place, when, whenProgress, reply }: ScenarioAnswer): void {
    try {
      if (when !== undefined) checkPattern('when', 'input', activity.input, when as Json);
      if ((whenProgress ?? null) !== null)
        checkPattern('whenProgress', 'progress', activity.progress, whenProgress as Json);
      if (typeof reply !== 'function') this.checked(activity, reply);
    } catch (error) {
      this.refuse(activity, place, error);
    }
  }

  private checked(activity: ActivityDeclaration, reply: Reply): Reply {
    for (const { at, value } of timingOfReply(reply).reports) {
      toPayload(activity.progress, value, `The report at ${formatDuration(at)}`, this.limits);
    }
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

function timingOfReply({ reports = [], takes }: Reply): Timing {
  if (!Array.isArray(reports)) throw new InvalidData('"reports" must be a list of { at, value }');
  return timingOf(
    reports.map((report) => ({ at: durationToMillis(report?.at), value: report.value })),
    takes === undefined ? undefined : durationToMillis(takes),
  );
}

/** A `when` with a misspelt field would never fit, and the next answer would be taken without a word. */
function checkPattern(key: string, subject: string, type: DataType | undefined, pattern: Json): void {
  if (!type) throw new InvalidData(`it has "${key}", but the activity has no ${subject}`);
  const isPartial = typeof pattern === 'object' && pattern !== null;
  const problem = isPartial && isSameJson(type.trim(pattern), pattern) ? undefined : type.problem(pattern);
  if (problem === undefined) return;
  const reason = isPartial ? `${show(pattern)} has a field that the ${subject} has not` : problem;
  throw new InvalidData(`no ${subject} can match "${key}": ${reason}`);
}
