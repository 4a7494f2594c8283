import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { diagramOf } from '../../compiler/graph/diagram.js';
import { stepsOf } from '../../compiler/model/walk.js';
import { parseProject } from '../../compiler/parse/index.js';

const tests = fileURLToPath(new URL('..', import.meta.url));

/** Each workflow of these definition files, with its diagram. */
export function drawFiles(files: Record<string, string>) {
  const sources = { root: 'definitions', files: new Map(Object.entries(files)), read: () => undefined };
  const { project, problems } = parseProject(sources);
  if (problems.length > 0) throw new Error(`The definitions do not parse: ${JSON.stringify(problems)}`);
  return project.current.workflows.map((workflow) => ({
    name: workflow.name.value,
    steps: Array.from(stepsOf(workflow), ({ id }) => id),
    diagram: diagramOf(workflow, project.current),
  }));
}

export function drawFolder(path: string) {
  const folder = join(tests, path);
  const names = readdirSync(folder).filter((name) => name.endsWith('.yaml'));
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
  return drawFiles(files).map((drawn) => ({ ...drawn, path }));
}

export const awkward = drawFolder('fixtures/graph');

export const everyWorkflow = [
  ...readdirSync(join(tests, 'cases/run')).flatMap((name) => drawFolder(`cases/run/${name}`)),
  ...awkward,
];
