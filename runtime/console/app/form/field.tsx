import type { ComponentChildren, VNode } from 'preact';
import { capitalised } from '../format.js';
import { Icon } from '../parts/icon.js';
import { Control, controlId, faultId } from './control.js';
import { type Draft, type Drafter, isGroup, type Part } from './draft.js';
import { isConstant, labelOf, type Shape } from './shape.js';

export interface Editor {
  readonly drafter: Drafter;
  /** Makes a change to a draft, clears its fault and draws the form again. */
  edit(draft: Draft, change: Partial<Pick<Draft, 'text' | 'parts'>>): void;
}

interface Props {
  readonly draft: Draft;
  readonly editor: Editor;
  readonly label: string;
  readonly optional?: boolean;
  /** Controls of the group around this field, shown beside its label. */
  readonly tools?: ComponentChildren;
}

export function Field(props: Props): VNode {
  const { draft, editor, label, optional = false, tools } = props;
  const { shape } = draft;
  if (shape.kind === 'union') return <UnionField {...props} shape={shape} />;
  const hint = <span class="hint">{[hintOf(shape), optional && 'optional'].filter(Boolean).join(', ')}</span>;
  const description = shape.description && <p class="hint">{shape.description}</p>;
  if (isGroup(shape)) {
    return (
      <fieldset class="field" aria-label={label}>
        <div class="field-head">
          <span class="label">{label}</span> {hint} {tools}
        </div>
        {description}
        <div class="group">
          <Parts draft={draft} editor={editor} label={label} />
        </div>
        <FaultNote draft={draft} />
      </fieldset>
    );
  }
  const control = <Control draft={draft} optional={optional} onChange={(text) => editor.edit(draft, { text })} />;
  const isCheckbox = shape.kind === 'boolean' && !optional;
  return (
    <div class="field">
      <div class="field-head">
        {isCheckbox && control}
        <label for={controlId(draft)}>{label}</label> {hint} {tools}
      </div>
      {!isCheckbox && control}
      <FaultNote draft={draft} />
      {description}
    </div>
  );
}

function hintOf(shape: Shape): string | undefined {
  if (shape.kind === 'string') return shape.format === 'date-time' ? 'local time' : shape.format;
  if (shape.kind === 'json') return 'JSON';
  return shape.kind === 'object' || shape.kind === 'choice' ? shape.name : shape.kind;
}

export function FaultNote({ draft }: { draft: Draft }): VNode | null {
  if (!draft.fault) return null;
  return (
    <p class="fault" id={faultId(draft)} role="alert">
      {capitalised(draft.fault)}
    </p>
  );
}

function UnionField({ shape, ...props }: Props & { shape: Shape & { kind: 'union' } }): VNode | null {
  const { draft, editor, label, tools } = props;
  const { drafter } = editor;
  const member = draft.parts[0]?.draft;
  if (!member) return null;
  const choose = (text: string): void =>
    editor.edit(draft, { text, parts: [{ name: '', draft: drafter.draft(shape.members[Number(text)] ?? true) }] });
  const picker = (
    <>
      <select
        class="small"
        aria-label={`Type of ${label}`}
        value={draft.text}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        {shape.members.map((each, index) => (
          <option key={index} value={index}>
            {labelOf(drafter.shapeOf(each), drafter.definitions)}
          </option>
        ))}
      </select>
      {tools}
    </>
  );
  if (!isConstant(member.shape)) return <Field draft={member} editor={editor} label={label} tools={picker} />;
  return (
    <div class="field-head">
      <span class="label">{label}</span> <span class="hint" /> {picker}
    </div>
  );
}

/** The fields of an object, or the items of a list or a record. */
export function Parts({ draft, editor, label }: Props): VNode {
  const { shape, parts } = draft;
  const swap = (old: Part, ...fresh: Part[]): void =>
    editor.edit(draft, { parts: parts.flatMap((part) => (part === old ? fresh : [part])) });

  if (shape.kind === 'object') {
    const fields = parts.map((part, index) => {
      const { name, optional } = part;
      if (!part.draft) {
        const schema = shape.properties[index]?.schema ?? true;
        return (
          <Add key={name} what={name} onClick={() => swap(part, { ...part, draft: editor.drafter.draft(schema) })} />
        );
      }
      const remove = optional && isGroup(part.draft.shape) && (
        <Remove what={name} onClick={() => swap(part, { name, optional })} />
      );
      return <Field key={name} draft={part.draft} editor={editor} label={name} optional={optional} tools={remove} />;
    });
    return <>{fields}</>;
  }

  const items = parts.map((part, index) => {
    const name = `${label} ${index + 1}`;
    const tools = (
      <>
        {shape.kind === 'record' && (
          <input
            class="small"
            aria-label={`Key of ${name}`}
            placeholder="key"
            value={part.name}
            onInput={(event) => swap(part, { ...part, name: event.currentTarget.value })}
          />
        )}
        <Remove what={name} onClick={() => swap(part)} />
      </>
    );
    return part.draft && <Field key={part.draft.key} draft={part.draft} editor={editor} label={name} tools={tools} />;
  });
  const add = (): void => {
    const item = editor.drafter.draft('item' in shape ? shape.item : true);
    editor.edit(draft, { parts: [...parts, { name: '', draft: item }] });
  };
  return (
    <>
      {items}
      <Add what={`to ${label}`} onClick={add} />
    </>
  );
}

interface ButtonProps {
  readonly what: string;
  readonly onClick: () => void;
}

function Add({ what, onClick }: ButtonProps): VNode {
  return (
    <button type="button" class="small add" onClick={onClick}>
      <Icon name="plus" /> Add {what}
    </button>
  );
}

function Remove({ what, onClick }: ButtonProps): VNode {
  return (
    <button type="button" class="quiet small" aria-label={`Remove ${what}`} title="Remove" onClick={onClick}>
      <Icon name="cross" />
    </button>
  );
}
