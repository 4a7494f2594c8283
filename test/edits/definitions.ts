/** Definitions as the plain data of their YAML, which the generator writes and the edits change. */

// biome-ignore lint/suspicious/noExplicitAny: it is whatever YAML may hold, and the compiler is what checks it.
export type Data = Record<string, any>;

export interface Definitions {
  /** `types`, `errors`, `activities` and `queues`. */
  readonly shared: Data;
  readonly workflows: Record<string, Data>;
}

/** Where a list of steps stands. */
export interface Place {
  readonly workflow: string;
  /** The keys that lead to it, such as `steps`, `race`, `finally`. */
  readonly under: readonly string[];
  readonly list: Data[];
}

export interface Site extends Place {
  readonly step: Data;
  readonly kind: string;
}

const kinds =
  `call run wait discard waitUntil sleep sleepUntil send ask reply then switch forEach while break continue parallel
  race do saga let set return fail continueAsNew log stage`.split(/\s+/);

/** The kinds that take `timeout`, and those among them that take `retry`. */
export const working = [
  'call',
  'run',
  'send',
  'ask',
  'if',
  'switch',
  'forEach',
  'while',
  'parallel',
  'race',
  'do',
  'saga',
];
export const waiting = [...working, 'wait', 'waitUntil', 'sleep', 'sleepUntil'];

export function kindOf(step: Data): string {
  const key = typeof step === 'string' ? step : kinds.find((kind) => kind in step);
  return key === 'then' ? 'if' : String(key);
}

const listKeys = ['steps', 'then', 'else', 'do', 'saga', 'compensate', 'onTimeout', 'catch', 'finally'];
const mapKeys = ['handlers', 'cases', 'parallel', 'race', 'catch'];

function* placesIn(owner: Data, workflow: string, outer: readonly string[]): Generator<Place> {
  for (const [key, value] of Object.entries(owner)) {
    const isList = Array.isArray(value) && listKeys.includes(key);
    const lists: Data[][] = isList ? [value] : mapKeys.includes(key) ? Object.values(value) : [];
    const under = [...outer, key === 'do' && kindOf(owner) !== 'do' ? 'loop' : key];
    for (const list of lists) {
      yield { workflow, under, list };
      for (const step of list) if (typeof step !== 'string') yield* placesIn(step, workflow, under);
    }
  }
}

export function placesOf({ workflows }: Definitions): Place[] {
  return Object.entries(workflows).flatMap(([name, workflow]) => [...placesIn(workflow, name, [])]);
}

/** Every step that is a map, but for the marks. */
export function sitesOf(definitions: Definitions): Site[] {
  return placesOf(definitions).flatMap((place) =>
    place.list
      .filter((step) => typeof step !== 'string' && markOf(step) === undefined)
      .map((step) => ({ ...place, step, kind: kindOf(step) })),
  );
}

/** A mark stands between the steps of a body, and tells through `state.passed` how far a run has come. */
export function mark(passed: number): Data {
  return { set: { 'state.passed': passed } };
}

function markOf(step: Data): number | undefined {
  return step.set?.['state.passed'];
}

/** A run whose `state.passed` has reached this will not come to the step again. An undo may run at any time. */
export function markAfter(definitions: Definitions, step: Data): { workflow: string; passed: number } {
  const site = sitesOf(definitions).find((each) => each.step === step);
  if (!site) throw new Error('The step is not in these definitions');
  const { workflow, under } = site;
  const body: Data[] = definitions.workflows[workflow].steps;
  const holds = (top: Data) => top === step || [...placesIn(top, '', [])].some(({ list }) => list.includes(step));
  const next = under[0] === 'steps' && !under.includes('compensate') ? body.slice(body.findIndex(holds)) : [];
  return { workflow, passed: next.map(markOf).find((passed) => passed !== undefined) ?? Number.POSITIVE_INFINITY };
}
