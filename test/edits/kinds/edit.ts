import type { Random } from '../../simulation/random.js';
import { type Data, type Definitions, kindOf, type Place, placesOf, type Site, sitesOf } from '../definitions.js';
import { type Scope, StepWriter } from '../step-writer.js';
import type { Values } from '../values.js';

/** What an edit may do to the future of a run. */
export interface Effect {
  /** The steps that may now act otherwise. A run that has passed them all must end as it would have. */
  readonly affects: readonly Data[] | 'anything';
  /** It may also change what workflows other than `Main` give. */
  readonly changesChildren?: true;
  /** It may also change what a run of `Main` does that starts later, on the new version. */
  readonly changesNewRuns?: true;
  /** It may move the ids of steps, and with them later draws, in a run that goes on only because its past fits. */
  readonly movesIds?: true;
  /**
   * Released or not, replay takes from history what it changes: a length of time, the fields that a type dropped, or
   * whether a step was retried or a call abandoned. So a run may go on where a rerun would differ.
   */
  readonly isFromHistory?: true;
}

export const nothing: Effect = { affects: [] };
export const anything: Effect = { affects: 'anything' };
export const fromHistory = { isFromHistory: true } as const;

/** Changes the definitions in place, or gives `undefined` if they have nothing that it applies to. */
export type Edit = (editor: Editor) => Effect | undefined;

export class Editor {
  readonly random: Random;
  readonly writer: StepWriter;

  constructor(
    readonly definitions: Definitions,
    readonly values: Values,
  ) {
    this.random = values.random;
    this.writer = new StepWriter(values);
  }

  get workflows(): Data[] {
    return Object.values(this.definitions.workflows);
  }

  /** `Main` more often than not. */
  workflow(): Data {
    return (this.random.chance(0.5) && this.definitions.workflows.Main) || this.random.pick(this.workflows);
  }

  activity(): Data | undefined {
    const called = this.sites(({ kind }) => kind === 'call').map(({ step }) => step.call);
    return this.definitions.shared.activities?.[this.random.pick(called)];
  }

  sites(fits: (site: Site) => unknown): Site[] {
    return sitesOf(this.definitions).filter(fits);
  }

  /** Changes one step that fits, and gives it as what is affected. */
  one(fits: (site: Site) => unknown, change: (step: Data, site: Site) => unknown, effect?: Partial<Effect>) {
    const site: Site | undefined = this.random.pick(this.sites(fits));
    if (!site) return undefined;
    change(site.step, site);
    return { affects: [site.step], ...effect };
  }

  /** Changes about half of the steps that fit, and one at least. */
  some(fits: (site: Site) => unknown, change: (step: Data, site: Site) => unknown, effect?: Partial<Effect>) {
    const sites = this.sites(fits);
    const sure = this.random.pick(sites);
    const chosen = sites.filter((site) => site === sure || this.random.chance(0.5));
    for (const site of chosen) change(site.step, site);
    return sure && { affects: chosen.map(({ step }) => step), ...effect };
  }

  /** Puts a new step at some place where it can be reached, and gives it. */
  insert(write: (scope: Scope) => Data, inHandlers = false): Data {
    const places = placesOf(this.definitions).filter(({ under }) => inHandlers || under[0] !== 'handlers');
    const bodies = places.filter(({ under }) => under.join() === 'steps');
    const place = this.random.pick(this.random.chance(0.4) ? bodies : places);
    const { list } = place;
    const last = list.at(-1);
    const isLastFinal = last && kindOf(last) === 'return' && !last.if;
    const step = write(scopeAt(place));
    list.splice(this.random.between(0, list.length - (isLastFinal ? 1 : 0)), 0, step);
    return step;
  }

  /** Replaces a pattern in every key and every string. */
  rewrite(pattern: RegExp, replacement: string): void {
    for (const document of new Set([this.definitions.shared, ...this.workflows])) {
      replaceKeys(document, JSON.parse(JSON.stringify(document).replace(pattern, replacement)));
    }
  }

  shuffle(map: Data): void {
    const entries = Object.entries(map);
    const start = this.random.between(1, Math.max(entries.length - 1, 1));
    replaceKeys(map, Object.fromEntries([...entries.slice(start), ...entries.slice(0, start)]));
  }
}

export function replaceKeys(map: Data, content: Data): void {
  for (const key of Object.keys(map)) delete map[key];
  Object.assign(map, content);
}

export function scopeAt({ workflow, under }: Place): Scope {
  const inCleanUp = under.includes('finally') || under.includes('compensate');
  return { workflow, depth: 2, variables: [], inCleanUp, inLoop: !inCleanUp && under.includes('loop') };
}

export const inBody = ({ under }: Place): boolean => under[0] !== 'handlers';

export function isRemark(step: Data): boolean {
  if (step.finally || step.compensate || step.catch) return false;
  return step.then ? [...step.then, ...(step.else ?? [])].every(isRemark) : ['log', 'stage'].includes(kindOf(step));
}
