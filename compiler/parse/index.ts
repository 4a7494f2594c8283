import { type Problem, reportTo } from '../diagnostics/catalogue.js';
import { declaresSchemas, isNoDefinition, SchemaFiles } from '../json-schema/files.js';
import type { Project, Release } from '../model/project.js';
import { type Sources, shownPath, textsOf } from '../model/sources.js';
import { parseNamespace, type SourceDocument } from './namespace.js';
import { Notes } from './notes.js';
import { isFrozenFile } from './reading.js';
import { parseReleaseKey } from './release-key.js';
import { readYaml } from './yaml/read.js';

export interface Parsed {
  /** Whole even when there are problems: what could not be read is `invalid`, or left out. */
  readonly project: Project;
  readonly problems: readonly Problem[];
  readonly notes: Notes;
}

export function parseProject(sources: Sources): Parsed {
  const paths = [...sources.files].flatMap(([path, text]) => (isDefinitionFile(path, text) ? path : [])).sort();
  const parsed = parseFiles(paths, sources);
  // That a file holds schemas may show only when a `$jsonSchema` names it.
  const { named } = SchemaFiles.of(sources);
  const others = paths.filter((path) => !named.has(path) || !isNoDefinition(sources.files.get(path) ?? ''));
  return others.length < paths.length ? parseFiles(others, sources) : parsed;
}

function parseFiles(paths: readonly string[], sources: Sources): Parsed {
  const problems: Problem[] = [];
  const notes = new Notes(textsOf(sources));
  const shared = { report: reportTo(problems), notes, sources };
  const current: SourceDocument[] = [];
  const released: Release[] = [];

  for (const path of paths) {
    const file = shownPath(sources, path);
    const yaml = readYaml(file, sources.files.get(path) ?? '');
    const before = problems.length;
    for (const found of yaml.problems) problems.push(found);
    for (const span of yaml.unread) notes.skip(span);
    const documents = yaml.documents.map((root) => ({ path, root }));
    if (!isFrozenFile(path)) {
      for (const document of documents) current.push(document);
      continue;
    }
    const namespace = parseNamespace(documents, true, shared);
    const [workflow] = namespace.workflows;
    if (workflow && yaml.unread.length === 0)
      released.push({ file, workflow, namespace, ...parseReleaseKey(yaml.documents) });
    else if (problems.length === before) shared.report('missing-key', { file, start: 0, end: 0 }, emptyRelease);
  }
  return { project: { current: parseNamespace(current, false, shared), released }, problems, notes };
}

const emptyRelease = {
  key: 'workflow',
  owner: 'a file under released/',
  help: '"wfc release" writes these files; restore this one, or delete it',
};

function isDefinitionFile(path: string, text: string): boolean {
  return /\.ya?ml$/.test(path) && !declaresSchemas(path, text);
}
