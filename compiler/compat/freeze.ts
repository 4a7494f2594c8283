import type { ActivityDeclaration, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import { http, partsOfBody, partsOfStart, retry, value } from './parts.js';
import { type Definition, usedBy } from './uses.js';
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
  const { workflow } = definition;
  const used = usedBy(definition);
  const { events, ...signature } = writeSignature(workflow);
  const { steps, ...boundary } = writeParts(partsOfBody(workflow));
  const frozen = printDocument([
    { workflow: workflow.name.value, version: workflow.version, description: workflow.description, ...signature },
    { types: section(used.types, (declared) => writeType(declared.type)) },
    { errors: section(used.errors, (declared) => writeType(declared.data)) },
    { events },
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
  return [
    `# Frozen by \`wfc release\`: instances of this version run from this file. Commit it.\n`,
    `# \`wfc versions\` says when it can be deleted.\n`,
    frozen,
    ...others,
  ].join('');
}

function writeSignature(workflow: Workflow): Record<string, unknown> {
  return {
    input: writeType(workflow.input),
    output: writeType(workflow.output),
    ...writeParts(partsOfStart(workflow)),
    events: section(workflow.events, (event) => writeType(event.payload)),
  };
}

function writeActivity(activity: ActivityDeclaration): Record<string, unknown> {
  return {
    description: activity.description,
    input: writeType(activity.input),
    output: writeType(activity.output),
    ...writeParts({
      retry: retry(activity.retry),
      attemptTimeout: value(activity.attemptTimeout),
      http: http(activity.http),
    }),
  };
}

/** Name → declaration, or nothing if there are none. */
function section<Declared extends { readonly name: Token }>(
  list: readonly Declared[],
  write: (declared: Declared) => unknown,
): Map<string, unknown> | undefined {
  return list.length > 0 ? new Map(list.map((declared) => [declared.name.value, write(declared)])) : undefined;
}
