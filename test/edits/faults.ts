/** Faults that wfc once had. Each is put back in a copy of the source, to show that the property notices. */

export interface Change {
  readonly file: string;
  readonly right: string;
  readonly wrong: string;
}

const lateJump: Change = {
  file: 'runtime/workflow/jump.ts',
  right: 'if (!run.journal.isFormat1) yield* cancelOtherBranches(run, jump);',
  wrong: '',
};

export const faults: Record<string, readonly Change[]> = {
  'unreleased-edit': [
    { file: 'runtime/workflow/execution.ts', right: "? 'trust' : 'verify'", wrong: "? 'trust' : 'trust'" },
  ],
  'edit-child-output': [
    { file: 'compiler/compat/index.ts', right: '...checkCounterparts(held, declarations, isSound)', wrong: '' },
    { file: 'runtime/workflow/child.ts', right: 'ignoresOutput ? undefined : ', wrong: '' },
  ],
  'edit-finally-log': [lateJump],
  'edit-log-guard': [
    { file: 'runtime/workflow/context.ts', right: 'if (this.didInFormat1(`${step}${path}:raised`)) ', wrong: '' },
  ],
  'edit-optional-field': [
    { file: 'runtime/core/values.ts', right: 'values.valueAt(key)?.dropped', wrong: 'undefined' },
  ],
  'edit-state-initial': [
    {
      file: 'runtime/workflow/state.ts',
      right: '  const site = currentSite(run);',
      wrong: 'const site = currentSite(run), raisingAsRecorded = (_site, _name, evaluate) => evaluate();',
    },
  ],
  'edit-state-uuid': [
    { file: 'runtime/workflow/state.ts', right: 'initial[name], `state.${name}`)', wrong: 'initial[name])' },
  ],
  'edit-swap-calls': [{ file: 'compiler/compat/compare-workflows.ts', right: '...exchanges(steps), ', wrong: '' }],
  'edit-timeout-message': [
    { file: 'runtime/workflow/time-limit.ts', right: 'isAsSet ? timeout : formatDuration(length)', wrong: 'timeout' },
    { file: 'runtime/workflow/time-limit.ts', right: 'site.run.raise(', wrong: 'site.run.fault(' },
  ],
  'edit-with-fixed': [
    {
      file: 'runtime/workflow/call.ts',
      right: "editable(site, 'with', isRecorded ? undefined : input)",
      wrong: "input?.constructor?.name === 'Deferred' ? input.evaluate() : input",
    },
    { file: 'runtime/workflow/call.ts', right: "raisingAsRecorded(site, 'input', ", wrong: '((make) => make())(' },
  ],
  'jump-cancels-late': [lateJump],
  'cancel-starts-next-run': [
    {
      file: 'runtime/workflow/execution.ts',
      right: 'const isCut = this.isCancelled &&',
      wrong: 'const isCut = false &&',
    },
    { file: 'runtime/host/worker/early-events.ts', right: 'isContinued ? messages : []', wrong: '[]' },
    {
      file: 'runtime/host/worker/early-events.ts',
      right: 'inbox.keep(isEvent)',
      wrong: "inbox.keep((message) => isEvent(message) || message.input.type === 'CancelRequested')",
    },
    {
      file: 'runtime/host/worker/turns.ts',
      right: 'this.decisions.endRun(run);',
      wrong: `this.decisions.endRun(run);
        if (ending.type === 'WorkflowContinued' && run.execution.isCancelled) {
          this.instance.inbox.push({ at: this.batch.now, input: { type: 'CancelRequested' } });
        }`,
    },
  ],
  'saga-not-undone': [{ file: 'runtime/workflow/saga.ts', right: '(isBody || run.journal.isFormat1)', wrong: 'true' }],
  'as-lost': [
    {
      file: 'compiler/emit/steps/so-far.ts',
      right: 'if (block.isOpen) noteBound(block, isBlock(step) ? [] : namesBoundBy(step), true);',
      wrong: '',
    },
  ],
  'caught-error-escapes': [
    { file: 'runtime/workflow/catch.ts', right: 'throw isMoot(run, signal) &&', wrong: 'throw false &&' },
  ],
};
