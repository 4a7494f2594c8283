import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { InstanceAction as Action, InstanceSummary } from '../../../client/engine.js';
import { changes } from '../../../client/transitions.js';
import { api } from '../api.js';
import { capitalised } from '../format.js';
import { refresh } from '../loading.js';
import { Dialog } from '../parts/dialog.js';
import { Problem } from '../parts/page.js';
import { go, links } from '../route.js';

/** In the order of their buttons. The other calls need a form. */
const buttons: readonly Action[] = ['retry', 'giveUp', 'suspend', 'resume', 'restart', 'cancel', 'terminate', 'purge'];

/** `suspend` and `resume` are also accepted where they would do nothing, but get no button there. */
function applies(action: Action, { status, actions }: InstanceSummary): boolean {
  return actions.includes(action) && ((action !== 'suspend' && action !== 'resume') || changes(status, action));
}

function labelOf(action: Action): string {
  return action === 'giveUp' ? 'Give up' : capitalised(action);
}

/** The actions that cannot be taken back, each with what to know first. */
const warnings: Partial<Record<Action, string>> = {
  giveUp: 'The error of its held step will go on, so it may undo its work and fail.',
  restart: 'It will run again from the start, also the steps that were done. This run stays readable.',
  cancel: 'It will unwind: its undos and finally blocks run, and then it ends.',
  terminate: 'It will stop at once, with its attached children. Nothing is undone.',
  purge: 'It will be deleted for good, with its history, its attached children and its earlier runs.',
};

interface Props {
  readonly instance: InstanceSummary;
  readonly onError: (error: Error | undefined) => void;
}

export function Actions({ instance, onError }: Props): VNode {
  const [asked, setAsked] = useState<Action>();
  const choose = (action: Action): void => {
    onError(undefined);
    if (warnings[action]) setAsked(action);
    else api.control(instance.id, action).then(refresh, onError);
  };
  return (
    <>
      {buttons
        .filter((action) => applies(action, instance))
        .map((action) => (
          <button
            key={action}
            type="button"
            class={warnings[action] ? 'risky' : action === 'suspend' ? '' : 'primary'}
            onClick={() => choose(action)}
          >
            {labelOf(action)}
          </button>
        ))}
      {asked && <Confirmation instance={instance} action={asked} onClose={() => setAsked(undefined)} />}
    </>
  );
}

interface ConfirmationProps {
  readonly instance: InstanceSummary;
  readonly action: Action;
  readonly onClose: () => void;
}

function Confirmation({ instance, action, onClose }: ConfirmationProps): VNode {
  const [reason, setReason] = useState('');
  const [error, setError] = useState<Error>();
  const done = (): void => {
    onClose();
    if (action === 'purge') go(links.instances({ workflow: instance.workflow }));
    else refresh();
  };
  const confirm = (event: Event): void => {
    event.preventDefault();
    api.control(instance.id, action, reason.trim() || undefined).then(done, setError);
  };
  return (
    <Dialog title={`${labelOf(action)} ${instance.id}?`} onClose={onClose}>
      <form class="form" onSubmit={confirm}>
        <p>{warnings[action]}</p>
        {(action === 'cancel' || action === 'terminate') && (
          <div class="field">
            <div class="field-head">
              <label for="reason">Reason</label> <span class="hint">optional</span>
            </div>
            <input id="reason" value={reason} onInput={(event) => setReason(event.currentTarget.value)} />
          </div>
        )}
        <Problem error={error} />
        <footer>
          <button type="button" onClick={onClose}>
            Keep it
          </button>
          <button type="submit" class="danger">
            {labelOf(action)} the {action === 'giveUp' ? 'step' : 'instance'}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
