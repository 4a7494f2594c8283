import type { LineOf } from './case.js';
import type { TestEnvironment } from './environment.js';
import { type AskOutcome, compareAnswer, compareRefusal, describeOutcome, toError, unanswered } from './outcomes.js';

/** The requests of a script. No line waits for an answer, since a later line may be what brings it. */
export class ScriptAsks {
  private readonly open = new Set<LineOf<'ask'>>();

  constructor(private readonly environment: TestEnvironment) {}

  /** Whether any has yet to be answered or to time out. */
  get areOpen(): boolean {
    return this.open.size > 0;
  }

  /** Resolves once the request is on its way. Its answer is checked when it comes. */
  async make(line: LineOf<'ask'>, id: string): Promise<void> {
    const { environment } = this;
    const instance = await environment.describe(id).catch(toError);
    if (instance instanceof Error) {
      environment.findings.push(...compareRefusal(line, instance));
      return;
    }
    const tell = (outcome: AskOutcome): void => {
      // One that is open at the end is rejected as the engine closes.
      if (!this.open.delete(line) || environment.isHalted) return;
      const message = `the script's ${line.request} gets ${describeOutcome(outcome)}`;
      environment.record(instance, { type: 'Told', message });
      environment.findings.push(...compareAnswer(line, outcome));
    };
    const { request, timeout, requestId = environment.newRequestId() } = line;
    this.open.add(line);
    environment
      .clientOf(instance.workflow)
      .get(id)
      .ask(request, line.with, { timeout, requestId })
      .then(
        (reply) => tell({ reply }),
        (error) => tell({ refusal: toError(error) }),
      );
  }

  /** At the end of the case. */
  end(): void {
    if (!this.environment.isHalted) this.environment.findings.push(...[...this.open].flatMap(unanswered));
    this.open.clear();
  }
}
