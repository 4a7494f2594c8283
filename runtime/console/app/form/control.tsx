import type { VNode } from 'preact';
import type { Draft } from './draft.js';
import { optionText } from './shape.js';

interface Props {
  readonly draft: Draft;
  readonly optional: boolean;
  readonly onChange: (text: string) => void;
}

const inputTypes = new Map<string | undefined, 'date' | 'datetime-local'>([
  ['date', 'date'],
  ['date-time', 'datetime-local'],
]);

const examples = new Map<string | undefined, string>([
  ['email', 'name@example.com'],
  ['url', 'https://example.com'],
  ['uri', 'https://example.com'],
  ['duration', '90s, 1h30m or 7d'],
]);

export function controlId(draft: Draft): string {
  return `control-${draft.key}`;
}

export function faultId(draft: Draft): string {
  return `fault-${draft.key}`;
}

/** The one input that edits a value with no parts. */
export function Control({ draft, optional, onChange }: Props): VNode {
  const { shape, text, fault } = draft;
  const identity = {
    id: controlId(draft),
    'aria-invalid': fault !== undefined,
    'aria-describedby': fault && faultId(draft),
  };
  const common = {
    ...identity,
    'aria-required': !optional,
    value: text,
    onInput: (event: { currentTarget: { value: string } }): void => onChange(event.currentTarget.value),
  };
  if (shape.kind === 'boolean' && !optional) {
    const toggle = (): void => onChange(String(text !== 'true'));
    return <input {...identity} type="checkbox" checked={text === 'true'} onChange={toggle} />;
  }
  if (shape.kind === 'boolean' || shape.kind === 'choice') {
    const options = shape.kind === 'choice' ? shape.options : [true, false];
    return (
      <select {...common}>
        {(optional || text === '') && <option value="">{optional ? 'Not set' : 'Choose…'}</option>}
        {options.map((option) => (
          <option key={JSON.stringify(option)} value={JSON.stringify(option)}>
            {optionText(option)}
          </option>
        ))}
      </select>
    );
  }
  if (shape.kind === 'json') {
    return <textarea {...common} rows={Math.min(Math.max(text.split('\n').length, 3), 20)} spellcheck={false} />;
  }
  const format = shape.kind === 'string' ? shape.format : undefined;
  const type = inputTypes.get(format);
  return type ? (
    <input {...common} type={type} step={1} />
  ) : (
    <input {...common} placeholder={examples.get(format)} autocomplete="off" />
  );
}
