import type { Rule } from './world.js';

/** A mistake that is made in the runtime's source as it is loaded, to show that the simulation notices. */
export interface Bug {
  readonly file: string;
  readonly right: string;
  readonly wrong: string;
  /** What the simulation should say is broken. */
  readonly breaks: Rule;
}

export const bugs: Record<string, Bug> = {
  'acknowledge-failed-commit': {
    file: 'runtime/host/ticker.ts',
    right: 'for (const { reject } of submissions) reject(error);',
    wrong: 'for (const { resolve } of submissions) resolve();',
    breaks: 'promise 1',
  },
  'drop-carried-events': {
    file: 'runtime/host/lifecycle.ts',
    right: 'inbox.replace([...unread.map(asMessage), ...kept]);',
    wrong: 'inbox.replace(kept);',
    breaks: 'promise 1',
  },
  'erase-failed-run': {
    file: 'runtime/host/replacement.ts',
    right: "holder.row.status === 'Failed'",
    wrong: 'false',
    breaks: 'promise 1',
  },
  'repeat-after-retry': {
    file: 'runtime/core/operation.ts',
    right: 'const kept = run.kept.get(this.key);',
    wrong: 'const kept = undefined;',
    breaks: 'promise 2',
  },
  'ignore-lost-lease': {
    file: 'runtime/host/worker-activities.ts',
    right: 'row.owner !== this.workerId || ',
    wrong: '',
    breaks: 'promise 3',
  },
  'start-before-commit': {
    file: 'runtime/host/worker-activities.ts',
    right: 'tick.afterCommit(() => this.start(attempt), attempt.order)',
    wrong: 'this.start(attempt)',
    breaks: 'promise 3',
  },
  'remember-waiting-runs': {
    file: 'runtime/host/run-cache.ts',
    right: 'now - entry.usedAt <= this.longestUnused',
    wrong: 'true',
    breaks: 'promise 4',
  },
  'leave-stalled': {
    file: 'runtime/host/upkeep.ts',
    right: "this.chore('stalled', () => this.retryStalled());",
    wrong: '',
    breaks: 'promise 5',
  },
  'store-what-is-not-json': {
    file: 'runtime/activities/outcome.ts',
    right: "return { type: 'ActivityFailed', error: badValue(error) };",
    wrong: "return { type: 'ActivityCompleted', output: { call: 0, n: 0 } };",
    breaks: 'promise 6',
  },
  'take-over-late': {
    file: 'runtime/host/leases.ts',
    right: 'if (isAlive === false) return true;',
    wrong: 'if (isAlive === false) return now - worker.seenAt > 10_000;',
    breaks: 'promise 7',
  },
  'recompute-timers': {
    file: 'runtime/workflow/timer.ts',
    right: "if (recorded && 'until' in recorded)",
    wrong: 'if (false)',
    breaks: 'promise 8',
  },
  'skip-first-undo': {
    file: 'runtime/workflow/saga.ts',
    right: '[...undos].reverse()',
    wrong: '[...undos].slice(undos.size > 1 ? 1 : 0).reverse()',
    breaks: 'undo',
  },
  'forget-unknown-effect': {
    file: 'runtime/workflow/saga.ts',
    right: 'if (!armed && thrown instanceof InDoubt) arm(thrown);',
    wrong: '',
    breaks: 'undo',
  },
  'other-random-on-replay': {
    file: 'runtime/workflow/context.ts',
    right: 'return () => this.run.draws.next(derivedRandom);',
    wrong: 'return () => (this.run.journal.replaying ? 0 : this.run.draws.next(derivedRandom));',
    breaks: 'replay',
  },
};
