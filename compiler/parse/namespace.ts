import { quote } from '../../runtime/data/words.js';
import type {
  ActivityDeclaration,
  ErrorDeclaration,
  Namespace,
  QueueDeclaration,
  TypeDeclaration,
  Workflow,
} from '../model/project.js';
import { parseActivity } from './activity.js';
import { assignIds } from './ids.js';
import { withKeysIndented, withStepsAtTop } from './indentation.js';
import { parseQueue } from './queue.js';
import { entriesOf, nameOf, optional, type Reading } from './reading.js';
import { readShape, type Shape } from './shape.js';
import { parsePayloadType, parseType } from './type.js';
import { TypeScriptTypes } from './typescript-types.js';
import { parseWorkflow } from './workflow.js';
import { fieldOf, tokenOf, type YamlNode } from './yaml/node.js';

export interface SourceDocument {
  readonly path: string;
  readonly root: YamlNode;
}

const declarationKeys = ['types', 'errors', 'activities', 'queues', 'description'];

/** In a released file, the workflows after the first are signatures. */
export function parseNamespace(
  documents: readonly SourceDocument[],
  isReleased: boolean,
  shared: Omit<Reading, 'path' | 'typeNames'>,
): Namespace {
  const types: TypeDeclaration[] = [];
  const errors: ErrorDeclaration[] = [];
  const activities: ActivityDeclaration[] = [];
  const workflows: Workflow[] = [];
  const queues: QueueDeclaration[] = [];
  const typeNames = new Set(documents.flatMap(({ root }) => keysIn(fieldOf(root, 'types'))));
  const typescript = isReleased ? undefined : new TypeScriptTypes(documents, typeNames, shared.sources, shared.report);

  for (const { path, root } of documents) {
    const reading = { ...shared, path, typeNames, typescript };
    if (isScenarios(root, reading)) continue;
    const shape = readShape(withStepsAtTop(root, reading), 'document', reading);
    for (const { key, value } of entriesOf(shape.get('types'), reading)) {
      types.push({ name: tokenOf(key), type: parseType(value, reading) });
    }
    for (const { key, value } of entriesOf(shape.get('errors'), reading)) {
      errors.push({ name: tokenOf(key), ...optional('data', parsePayloadType(value, reading)) });
    }
    for (const entry of withKeysIndented(entriesOf(shape.get('activities'), reading), 'activity', reading))
      activities.push(parseActivity(entry, reading));
    for (const entry of withKeysIndented(entriesOf(shape.get('queues'), reading), 'queue', reading))
      queues.push(parseQueue(entry, reading));

    const name = nameOf(shape.get('workflow'));
    if (name) workflows.push(parseWorkflow(shape, name, isReleased && workflows.length > 0, reading));
    else requireDeclarationsOnly(shape, reading);
  }

  const byName = new Map(workflows.map((workflow) => [workflow.name.value, workflow]));
  for (const workflow of workflows) assignIds(workflow, (name) => byName.get(name), shared);
  return {
    types: [...types, ...(typescript?.declarations ?? [])],
    errors,
    activities,
    workflows,
    ...(queues.length > 0 && { queues }),
  };
}

function keysIn(node: YamlNode | undefined): string[] {
  return node?.kind === 'map' ? node.entries.map(({ key }) => key.text) : [];
}

function isScenarios(root: YamlNode, { report }: Reading): boolean {
  const keys = keysIn(root);
  if (keys.includes('workflow') && (keys.includes('steps') || !keys.includes('test'))) return false;
  if (keys.includes('test')) return true;
  if (!keys.includes('cases')) return false;
  report('missing-key', root.span, {
    key: 'test',
    owner: 'a document with "cases"',
    help: 'name the workflow: "test: Name"',
  });
  return true;
}

function requireDeclarationsOnly(shape: Shape, { report }: Reading): void {
  if (shape.has('workflow') || !shape.whole || shape.guessed.size > 0) return;
  const key = [...shape.entries].find(([name]) => !declarationKeys.includes(name))?.[1].key;
  if (!key) return;
  const help =
    'name the workflow ("workflow: Name"); without one, a document holds only types, errors, activities and queues';
  report('missing-key', key.span, { key: 'workflow', owner: `a document with ${quote(key.text)}`, help });
}
