import { type FrozenError, type FrozenParts, frozenText, inOrderOfName } from '../../runtime/data/frozen-text.js';
import type { ActivityDeclaration, ErrorDeclaration, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Type } from '../model/type.js';
import { http, partsOfBody, partsOfStart, queue, retry, value } from './parts.js';
import { byName, type Declarations, type Definition, usedBy } from './uses.js';
import { writeParts, writeSteps, writeType, writeValue } from './write-model.js';
import { printDocument } from './yaml-text.js';

/** Where a version is frozen, under the definitions folder. */
export function frozenPath(name: string, version: number): string {
  return `released/${name}.v${version}.yaml`;
}

const frozenTexts = new WeakMap<Workflow, string>();

/**
 * A workflow and all that it uses as one file, which parses back to the same model. It is written from the model, so
 * two definitions that differ only in layout, comments or anchors give the same text.
 */
export function freeze(definition: Definition): string {
  const text = frozenTexts.get(definition.workflow) ?? write(definition);
  frozenTexts.set(definition.workflow, text);
  return text;
}

function write(definition: Definition): string {
  const parts = freezeParts(definition);
  const { declarations } = definition;
  const errors = parts.holdsAllErrors ? [...declarations.errors.values()] : usedBy(definition).errors;
  const frozen = errors.map((error) => freezeError(error, declarations));
  return frozenText(parts, parts.holdsAllErrors ? inOrderOfName(frozen) : frozen);
}

const frozenErrors = new WeakMap<ErrorDeclaration, FrozenError>();

export function freezeError(error: ErrorDeclaration, declarations: Declarations): FrozenError {
  const known = frozenErrors.get(error);
  if (known) return known;
  const entry = (name: string, type: Type | undefined): string =>
    printDocument([{ section: new Map([[name, writeType(type)]]) }]).slice('section:\n'.length);
  const { name, data } = error;
  const taker = { name, version: 1, input: data, events: [], state: [], handlers: [], steps: [] };
  const types = usedBy({ workflow: { ...taker, stopOnUndoFailure: false }, declarations }).types.map(
    (declared) => [declared.name.value, entry(declared.name.value, declared.type)] as const,
  );
  const frozen = { name: name.value, text: entry(name.value, data), ...(types.length > 0 && { types }) };
  frozenErrors.set(error, frozen);
  return frozen;
}

interface Parts extends FrozenParts {
  /** False if the file holds only the errors that the workflow names. */
  readonly holdsAllErrors: boolean;
}

const frozenParts = new WeakMap<Workflow, Parts>();

/** What the frozen file holds whichever errors are declared. */
export function freezeParts(definition: Definition): Parts {
  const parts = frozenParts.get(definition.workflow) ?? writeWithoutErrors(definition);
  frozenParts.set(definition.workflow, parts);
  return parts;
}

function writeWithoutErrors({ workflow, declarations }: Definition): Parts {
  // Only a workflow that takes every error uses one that nothing names.
  const unnamed = byName([{ name: { ...workflow.name, value: '\0' } }]);
  const used = usedBy({ workflow, declarations: { ...declarations, errors: unnamed } });
  const { events, requests, ...signature } = writeSignature(workflow);
  const { steps, ...boundary } = writeParts(partsOfBody(workflow));
  const head = printDocument([
    {
      workflow: workflow.name.value,
      version: workflow.version,
      description: workflow.description,
      ...signature,
      ...writeParts({ queue: queue(workflow.queue) }),
    },
    { types: section(used.types, (declared) => writeType(declared.type)) },
  ]);
  const tail = printDocument([
    { events },
    { requests },
    { activities: section(used.activities, writeActivity) },
    {
      state: section(workflow.state, (field) => ({ type: writeType(field.type), initial: writeValue(field.initial) })),
    },
    {
      handlers: section(
        workflow.handlers.map((handler) => ({ name: handler.event, steps: handler.steps })),
        (handler) => writeSteps(handler.steps),
      ),
    },
    { steps },
    boundary,
  ]);
  const others = used.workflows.map(
    (other) =>
      `\n---\n# Only what ${workflow.name.value} needs to know of it.\n` +
      printDocument([{ workflow: other.name.value, ...writeSignature(other) }]),
  );
  return {
    holdsAllErrors: used.errors.length > 0,
    types: used.types.map(({ name }) => name.value),
    head: [
      `# Frozen by \`wfc release\`: instances of this version run from this file. Commit it.\n`,
      `# \`wfc versions\` says when it can be deleted.\n`,
      head,
    ].join(''),
    tail: [tail && `\n${tail}`, ...others].join(''),
  };
}

function writeSignature(workflow: Workflow): Record<string, unknown> {
  return {
    input: writeType(workflow.input),
    output: writeType(workflow.output),
    ...writeParts(partsOfStart(workflow)),
    events: section(
      workflow.events.filter(({ reply }) => !reply),
      (event) => writeType(event.payload),
    ),
    requests: section(
      workflow.events.filter(({ reply }) => reply),
      ({ payload, reply }) => ({ input: writeType(payload), output: writeType(reply?.output) }),
    ),
  };
}

function writeActivity(activity: ActivityDeclaration): Record<string, unknown> {
  return {
    description: activity.description,
    input: writeType(activity.input),
    output: writeType(activity.output),
    progress: writeType(activity.progress),
    ...writeParts({
      retry: retry(activity.retry),
      attemptTimeout: value(activity.attemptTimeout),
      silenceTimeout: value(activity.silenceTimeout),
      queue: queue(activity.queue),
      http: http(activity.http),
    }),
    transactional: activity.transactional && true,
  };
}

/** Name → declaration, or nothing if there are none. */
function section<Declared extends { readonly name: Token }>(
  list: readonly Declared[],
  write: (declared: Declared) => unknown,
): Map<string, unknown> | undefined {
  return list.length > 0 ? new Map(list.map((declared) => [declared.name.value, write(declared)])) : undefined;
}
