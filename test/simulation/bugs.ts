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
    file: 'runtime/host/batch/batcher.ts',
    right: 'for (const { reject } of submissions) reject(error);',
    wrong: 'for (const { resolve } of submissions) resolve();',
    breaks: 'promise 1',
  },
  'drop-carried-events': {
    file: 'runtime/host/calls/lifecycle.ts',
    right: 'inbox.replace([...unread.map(asMessage), ...kept]);',
    wrong: 'inbox.replace(kept);',
    breaks: 'promise 1',
  },
  'merge-drops-messages': {
    file: 'runtime/host/batch/merge.ts',
    right: 'instance.inbox.merge(added.length, kept)',
    wrong: 'instance.inbox.merge(added.length, [])',
    breaks: 'promise 1',
  },
  'erase-failed-run': {
    file: 'runtime/host/calls/replacement.ts',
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
  'turn-without-lease': {
    file: 'runtime/host/worker/batch-turns.ts',
    right: 'if ((row.owner ?? context.id) !== context.id) return false;',
    wrong: '',
    breaks: 'promise 3',
  },
  'result-without-lease': {
    file: 'runtime/stores/memory/conflicts.ts',
    right: 'database.task(task)?.worker === task.worker',
    wrong: 'true',
    breaks: 'promise 3',
  },
  'start-before-commit': {
    file: 'runtime/host/batch/batcher.ts',
    right: 'changes = batch.changes();',
    wrong: 'changes = batch.changes(); if (batch.finishedTasks.length > 0) this.runEffects(batch);',
    breaks: 'promise 3',
  },
  'remember-waiting-runs': {
    file: 'runtime/host/worker/cache.ts',
    right: 'now - entry.usedAt <= this.longestUnused',
    wrong: 'true',
    breaks: 'promise 4',
  },
  'leave-stalled': {
    file: 'runtime/host/worker/maintenance.ts',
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
    file: 'runtime/host/worker/maintenance.ts',
    right: '!isAlive && id !== own',
    wrong: '!isAlive && id !== own && (this[id] = (this[id] ?? 0) + 1) > 10',
    breaks: 'promise 7',
  },
  'recompute-timers': {
    file: 'runtime/workflow/timer.ts',
    right: "if (recorded && 'until' in recorded)",
    wrong: 'if (false)',
    breaks: 'promise 8',
  },
  'leave-abandoned-task': {
    file: 'runtime/host/worker/decisions.ts',
    right: 'this.instance.removedTasks.push(seq);',
    wrong: ';',
    breaks: 'tasks',
  },
  'queue-suspended-tasks': {
    file: 'runtime/host/batch/run-batch.ts',
    right: 'if (!instance.isFinished) instance.pauseTasks();',
    wrong: '',
    breaks: 'tasks',
  },
  'free-slot-early': {
    file: 'runtime/host/worker/slots.ts',
    right: 'if (!task.running?.isRunning) this.free(task);',
    wrong: 'if (true) this.free(task);',
    breaks: 'isolation',
  },
  'turn-under-lock': {
    file: 'runtime/host/batch/run-batch.ts',
    right: "let isBusy = batch.mode === 'optimistic'",
    wrong: 'let isBusy = true',
    breaks: 'isolation',
  },
  'blame-calls-together': {
    file: 'runtime/host/worker/takeover.ts',
    right: 'only.crashes + 1 >= mostCrashes && wasAlone(only, leased, owned)',
    wrong: 'only.crashes + 1 >= (leased.length > 1 ? 2 : mostCrashes)',
    breaks: 'isolation',
  },
  'blame-without-trial': {
    file: 'runtime/host/worker/suspects.ts',
    right: 'details.trial?.worker === worker',
    wrong: 'true',
    breaks: 'isolation',
  },
  'free-value-in-use': {
    file: 'runtime/host/blobs/uses.ts',
    right: "set('inbox', clearInbox, write.inbox);",
    wrong: "set('inbox', true, write.inbox);",
    breaks: 'large values',
  },
  'keep-unused-value': {
    file: 'runtime/host/blobs/uses.ts',
    right: 'this.released.push({ owner: ownerOf(firstRunId), part: null });',
    wrong: '',
    breaks: 'large values',
  },
  'wait-for-wrong-clock': {
    file: 'runtime/host/worker/maintenance.ts',
    right: "this.chore('clock', () => this.clockCheck.run());",
    wrong: '',
    breaks: 'progress',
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
