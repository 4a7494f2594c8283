import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { JsonSchema } from '../../../http/description.js';
import { Refusal } from '../api.js';
import { Problem } from '../parts/page.js';
import { Drafter, jsonDraft } from './draft.js';
import { type Editor, FaultNote, Field, Parts } from './field.js';
import { placeFault, read } from './read.js';
import type { Definitions } from './shape.js';

interface Props {
  /** What the value is called. */
  readonly name: string;
  /** Absent where there is no value to give. */
  readonly schema: JsonSchema | undefined;
  readonly definitions: Definitions;
  readonly verb: string;
  readonly onSubmit: (value: unknown) => Promise<void>;
  readonly onCancel: () => void;
  readonly children?: ComponentChildren;
}

export function TypedForm({ name, schema, definitions, verb, onSubmit, onCancel, children }: Props): VNode {
  const drafter = useMemo(() => new Drafter(definitions), [definitions]);
  const [draft, setDraft] = useState(() => (schema === undefined ? undefined : drafter.draft(schema)));
  const [error, setError] = useState<Error>();
  const [busy, setBusy] = useState(false);
  const [, setEdits] = useState(0);
  const [refusals, setRefusals] = useState(0);
  const form = useRef<HTMLFormElement>(null);

  useLayoutEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [refusals]);

  const editor: Editor = {
    drafter,
    edit(edited, change) {
      Object.assign(edited, change, { fault: undefined });
      setEdits((edits) => edits + 1);
    },
  };

  const isJson = draft?.shape.kind === 'json';
  const showAsJson = (wanted: boolean): void => {
    if (!draft || schema === undefined || wanted === isJson) return;
    const given = read(draft, { blanks: true });
    const next = given && (wanted ? jsonDraft(given.value) : drafter.draft(schema, given.value));
    if (next && !wanted && next.shape.kind === 'json') next.fault = 'cannot be shown as fields';
    if (next) setDraft(next);
    setRefusals(refusals + 1);
  };

  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (busy) return;
    setError(undefined);
    setBusy(true);
    try {
      const given = draft ? read(draft) : { value: undefined };
      if (given) await onSubmit(given.value);
    } catch (refusal) {
      const faults = refusal instanceof Refusal ? refusal.faults : [];
      if (draft && faults.length > 0) for (const fault of faults) placeFault(draft, fault);
      else setError(refusal as Error);
    }
    setBusy(false);
    setRefusals(refusals + 1);
  };

  return (
    <form ref={form} class="form" onSubmit={submit}>
      {!draft && <p class="muted">It takes no {name.toLowerCase()}.</p>}
      {draft?.shape.kind === 'object' && (
        <>
          <Parts draft={draft} editor={editor} label={name} />
          <FaultNote draft={draft} />
        </>
      )}
      {draft && draft.shape.kind !== 'object' && <Field draft={draft} editor={editor} label={name} />}
      {children}
      <Problem error={error} />
      <footer>
        {draft && (
          <div class="segments">
            <button type="button" aria-pressed={!isJson} onClick={() => showAsJson(false)}>
              Fields
            </button>
            <button type="button" aria-pressed={isJson} onClick={() => showAsJson(true)}>
              JSON
            </button>
          </div>
        )}
        <button type="button" onClick={onCancel}>
          Back
        </button>
        <button type="submit" class="primary" aria-disabled={busy}>
          {verb}
        </button>
      </footer>
    </form>
  );
}
