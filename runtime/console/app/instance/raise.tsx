import type { VNode } from 'preact';
import type { VersionDescription } from '../../../http/description.js';
import { api } from '../api.js';
import { TypedForm } from '../form/typed-form.js';
import { refresh } from '../loading.js';
import { Dialog } from '../parts/dialog.js';
import { links, replace } from '../route.js';

interface Props {
  readonly id: string;
  readonly version: VersionDescription;
  readonly name: string;
}

export function openRaiseDialog(name: string | undefined): void {
  replace(links.amended({ raise: name }));
}

export function RaiseDialog({ id, version, name }: Props): VNode | null {
  const event = version.events.find((each) => each.name === name);
  if (!event) return null;
  const close = (): void => openRaiseDialog(undefined);
  const raise = async (payload: unknown): Promise<void> => {
    await api.raise(id, name, payload);
    close();
    refresh();
  };
  return (
    <Dialog title={`Raise ${name}`} onClose={close}>
      {version.events.length > 1 && (
        <div class="field lead">
          <label for="event">Event</label>
          <select id="event" value={name} onChange={(change) => openRaiseDialog(change.currentTarget.value)}>
            {version.events.map((each) => (
              <option key={each.name}>{each.name}</option>
            ))}
          </select>
        </div>
      )}
      <TypedForm
        key={name}
        name="Payload"
        schema={event.payload}
        definitions={version.$defs}
        verb="Raise"
        onSubmit={raise}
        onCancel={close}
      />
    </Dialog>
  );
}
