import { posix } from 'node:path';
import type { Problem } from '../diagnostics/index.js';
import type { Namespace } from '../model/project.js';
import type { Span } from '../model/source.js';
import { type Sources, textsOf } from '../model/sources.js';
import { byName, type Definition, errorsNamedBy, usedBy } from './uses.js';

/** Whether a workflow can be held against its release, with no change found that only follows from another mistake. */
export type Soundness = (released: Definition, current: Definition) => boolean;

/** A workflow is sound if no error stands in its YAML document, or in that of a declaration that it uses. */
export function soundnessOf(problems: readonly Problem[], sources: Sources): Soundness {
  const errors = problems.filter(({ severity }) => severity === 'error');
  if (errors.length === 0) return () => true;
  // With one of these, it is not known which two definitions to compare.
  const frozen = posix.join(sources.root, 'released/');
  if (errors.some(({ code, span }) => code === 'duplicate-name' || span.file.startsWith(frozen))) return () => false;

  const documentOf = documentFinder(sources);
  const faulty = new Set(errors.map(({ span }) => documentOf(span)));
  return (released, current) => {
    const used = neededBy(current);
    const needed = neededBy(released);
    const declared = [current.workflow, ...used.types, ...used.errors, ...used.activities, ...used.workflows];
    return (
      !declared.some((one) => faulty.has(documentOf(one.name.span)) || holdsInvalid(one)) &&
      // What seems to be gone may stand in a document that could not be read.
      kinds.every((kind) => needed[kind].every(({ name }) => current.declarations[kind].has(name.value)))
    );
  };
}

const kinds = ['types', 'errors', 'activities', 'workflows'] as const;

/** Leaves out the errors that it only lets pass, which are frozen but not compared. */
function neededBy(definition: Definition): Namespace {
  const { workflow, declarations } = definition;
  const named = [...errorsNamedBy(definition).keys()].flatMap((name) => declarations.errors.get(name) ?? []);
  return usedBy({ workflow, declarations: { ...declarations, errors: byName(named) } });
}

function holdsInvalid(node: unknown): boolean {
  if (typeof node !== 'object' || node === null) return false;
  return ('invalid' in node && node.invalid === true) || Object.values(node).some(holdsInvalid);
}

function documentFinder(sources: Sources): (span: Span) => string {
  const textOf = textsOf(sources);
  const markers = new Map<string, number[]>();
  return ({ file, start }) => {
    const starts = markers.get(file) ?? Array.from(textOf(file)?.matchAll(/^---(?=\s)/gm) ?? [], ({ index }) => index);
    markers.set(file, starts);
    return `${starts.findLastIndex((marker) => marker <= start)} ${file}`;
  };
}
