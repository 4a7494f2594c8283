import type { ActivityContext, ProgressContext } from '../client/worker.js';
import { type Duration, optionToMillis } from '../data/duration.js';
import { ownCopy } from '../data/json.js';
import { chooserOf, namedError } from './answers.js';
import type { MemoryEngine } from './memory.js';
import { timingOf, untilAborted } from './timing.js';

type Pattern<Value> = Value extends readonly (infer Item)[]
  ? readonly Pattern<Item>[]
  : Value extends object
    ? { readonly [Field in keyof Value]?: Pattern<Value[Field]> }
    : Value;

/** As an answer in a scenario's `mocks`. */
export interface MockAnswer<Input = unknown, Output = unknown, Progress = unknown> {
  readonly when?: Pattern<Input>;
  /** Fields of the progress that the attempt is given, or `null` for none. */
  readonly whenProgress?: Pattern<Progress> | null;
  readonly times?: number;
  /** On the engine's clock. */
  readonly takes?: Duration;
  /** `at` counts from the start of the attempt. */
  readonly reports?: readonly { readonly at: Duration; readonly value: Progress }[];
  readonly returns?: Output;
  /** An error, or the name of one. */
  readonly throws?: Error | string;
  readonly message?: string;
}

type ProgressOf<Context> = Context extends ProgressContext<infer Progress> ? Progress : never;

type OneOrList<Item> = Item | readonly Item[];

type Mock<Activity> = Activity extends (input: infer Input, context: infer Context) => infer Output
  ? Activity | OneOrList<MockAnswer<Input, Awaited<Output>, ProgressOf<Context>>>
  : never;

/** For any activity: a function, such as the real one, or one answer, or a list where the first that fits answers. */
export type Mocks<Activities> = { readonly [Name in keyof Activities]?: Mock<Activities[Name]> };

export type MockCall<Activities> = {
  [Name in keyof Activities]: Activities[Name] extends (input: infer Input, context: never) => unknown
    ? { readonly activity: Name; readonly input: Input; readonly instanceId: string; readonly attempt: number }
    : never;
}[keyof Activities];

export interface MockedActivities<Activities> {
  /** For `createWorker`. One with no mock, or with no answer that fits, returns nothing. */
  readonly activities: Activities;
  /** Every attempt so far, in order of start. */
  readonly calls: readonly MockCall<Activities>[];
}

type AnyActivity = (input: unknown, context: ActivityContext & Partial<ProgressContext<unknown>>) => unknown;

/** Typed stand-ins for the generated `Activities`. `engine` is the `memory()` on whose clock `takes` counts. */
export function mockActivities<Activities extends object>(
  engine: Pick<MemoryEngine, 'sleep'>,
  mocks: Mocks<Activities> = {},
): MockedActivities<Activities> {
  const calls: unknown[] = [];

  function answering(activity: string, answers: readonly MockAnswer[]): AnyActivity {
    const choose = chooserOf(answers);
    return async (input, context) => {
      const { signal } = context;
      const { takes, reports = [], returns, throws, message } = choose(input, context.progress) ?? {};
      const timing = timingOf(
        reports.map(({ at, value }) => ({ at: optionToMillis(at, 'at'), value })),
        takes === undefined ? undefined : optionToMillis(takes, 'takes'),
      );
      let now = 0;
      for (const { at, value } of timing.reports) {
        if (!context.report) throw new TypeError(`The mock of ${activity} has reports, but it declares no progress`);
        if (at > now) await untilAborted(engine.sleep(at - now, signal), signal);
        context.report(value);
        now = at;
      }
      if (takes !== undefined) await untilAborted(engine.sleep(timing.takes - now, signal), signal);
      if (throws !== undefined) throw typeof throws === 'string' ? namedError(throws, message) : throws;
      return returns;
    };
  }

  function recording(activity: string, mock: unknown): AnyActivity {
    const run =
      typeof mock === 'function' ? (mock.bind(mocks) as AnyActivity) : answering(activity, [mock as MockAnswer].flat());
    return (input, context) => {
      calls.push({ activity, input: ownCopy(input), instanceId: context.instanceId, attempt: context.attempt });
      return run(input, context);
    };
  }

  const mocked = Object.fromEntries(Object.entries(mocks).map(([name, mock]) => [name, recording(name, mock)]));
  // The names are known only to the type checker, so any name must give a function. `then` would make it a promise.
  const activities = new Proxy(mocked, {
    get: (target, name) =>
      typeof name !== 'string' || Object.hasOwn(target, name) || name === 'then'
        ? Reflect.get(target, name)
        : recording(name, []),
  });
  return { activities: activities as Activities, calls: calls as MockCall<Activities>[] };
}
