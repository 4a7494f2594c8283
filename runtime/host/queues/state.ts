import type { QueueSettings } from '../../data/declarations.js';
import { clockTolerance } from '../steady-clock.js';
import type { Usage } from './usage.js';

/** The `state` of a queue's row. This shape is stored. */
export interface QueueState extends Usage {
  /** Rises with each change to the queue. */
  revision: number;
  /** Those that apply. */
  settings: QueueSettings;
  /** The settings that workers have brought, as JSON and in the order in which they first did, and when each was last had. */
  versions: [settings: string, usedAt: number][];
  /** By worker: its settings as JSON, or `null` if its build does not declare the queue, and the digest of its abilities. */
  workers: Record<string, { readonly settings: string | null; readonly abilities: string }>;
  /** Those that use the queue. A worker that runs one of them, and does not declare the queue, shows that it is gone. */
  workflows: string[];
  isPaused: boolean;
  /** Who last changed that. */
  by?: string | undefined;
  /** How many lines it has records of, and how many of those have lanes. */
  lines: number;
  waitingLines: number;
  /** Gives tasks their positions, and lines their turns. */
  counter: number;
  /** The key that last had its turn. */
  lastServed: string | null;
}

export function newState(): QueueState {
  return {
    revision: 0,
    settings: {},
    versions: [],
    workers: {},
    workflows: [],
    isPaused: false,
    running: 0,
    starting: 0,
    starts: [],
    lines: 0,
    waitingLines: 0,
    counter: 0,
    lastServed: null,
  };
}

export function isDeclared({ workers }: QueueState): boolean {
  return Object.values(workers).some(({ settings }) => settings !== null);
}

/** A record's `wakeAt` that is later than this is from a clock that has since been set back. */
export function latestWake({ settings }: QueueState, now: number): number {
  return now + (settings.perKey?.rate?.per ?? 0) + clockTolerance;
}
