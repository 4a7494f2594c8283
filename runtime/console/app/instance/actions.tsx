import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Action, actions, type InstanceSummary } from '../../../client/engine.js';
import { allows, changes } from '../../../client/transitions.js';
import type { Status } from '../../../data/status.js';
import { api } from '../api.js';
import { capitalised } from '../format.js';
import { refresh } from '../loading.js';
import { Dialog } from '../parts/dialog.js';
import { Problem } from '../parts/page.js';
import { go, links } from '../route.js';

/** `suspend` and `resume` are also allowed where they would do nothing, but get no button there. */
function applies(action: Action, status: Status): boolean {
  return action === 'suspend' || action === 'resume' ? changes(status, action) : allows(status, action);
}

/** The actions that cannot be taken back, each with what to know first. */
const warnings: Partial<Record<Action, string>> = {
  cancel: 'It will unwind: its undos and finally blocks run, and then it ends.',
  terminate: 'It will stop at once, with its attached children. Nothing is undone.',
  purge: 'It will be deleted for good, with its history and its attached children.',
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
      {actions
        .filter((action) => applies(action, instance.status))
        .map((action) => (
          <button
            key={action}
            type="button"
            class={warnings[action] ? 'risky' : action === 'suspend' ? '' : 'primary'}
            onClick={() => choose(action)}
          >
            {capitalised(action)}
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
    <Dialog title={`${capitalised(action)} ${instance.id}?`} onClose={onClose}>
      <form class="form" onSubmit={confirm}>
        <p>{warnings[action]}</p>
        {action !== 'purge' && (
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
            {capitalised(action)} the instance
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
