import { posix } from 'node:path';
import type { Project } from '../model/project.js';
import { activitiesFile } from './files/activities-file.js';
import { clientFile } from './files/client-file.js';
import { declarationsFile } from './files/declarations-file.js';
import { httpFile } from './files/http-file.js';
import { workflowFile } from './files/workflow-file.js';
import type { GeneratedFile, TypeLabel } from './origin.js';
import { list, tallObject } from './printer/doc.js';
import { type Export, Module } from './printer/module.js';
import { render } from './templates.js';
import { Unit } from './unit.js';
import { type Versions, versionsOf } from './versions.js';

export interface Output {
  readonly files: readonly GeneratedFile[];
  /** By a type's file and its name there, with a space between. */
  readonly typeLabels: ReadonlyMap<string, TypeLabel>;
}

/** The generated folder. `root` is the definitions folder as spans name it. */
export function emit(project: Project, root: string): Output {
  const current = new Unit(project.current, '');
  const workflows = versionsOf(project, current, (file) => sourceName(file, root));
  const versions = workflows.flat();
  const frozen = versions.filter((version) => version.isFrozen);
  const units = [current, ...frozen.map((version) => version.unit)];

  const orchestrators = versions.map((version) => ({
    version: version.workflow.version,
    ...workflowFile(version, sourceName(version.workflow.name.span.file, root)),
  }));
  const files = [
    ...orchestrators.map(({ file }): GeneratedFile => ({ ...file, role: 'orchestrator' })),
    programFile(orchestrators),
    activitiesFile(current, frozen),
    clientFile(workflows),
    render('worker', new Module('worker.ts'), {}),
    httpFile(workflows),
    // These come last, since they hold whatever the others have asked for.
    ...units.flatMap((unit) => filesOf(unit, unit === current ? workflows : undefined)),
  ];
  return { files, typeLabels: new Map(units.flatMap(labelsOf)) };
}

/** The same wherever the build runs, and however the folder was named to it. */
function sourceName(file: string, root: string): string {
  return posix.relative(root, file);
}

function programFile(orchestrators: readonly { symbol: Export; version: number }[]): GeneratedFile {
  const module = new Module('program.ts', ['program']);
  const type = module.helperType('Program');
  const names = orchestrators.map(({ symbol, version }) =>
    module.use({ ...symbol, alias: `${symbol.name}V${version}` }),
  );
  const program = tallObject([['workflows: ', list(names)], 'moduleUrl: import.meta.url']);
  return render('program', module, { body: [`export const program: ${type} = `, program, ';'] });
}

function filesOf(unit: Unit, workflows: readonly Versions[] | undefined): GeneratedFile[] {
  const { validators, types, source } = unit;
  const files = [
    declarationsFile(unit, workflows),
    { ...render('validators', validators.module, { source, body: validators.body() }), outline: validators.outline() },
    render('types', types.module, { source, body: types.body() }),
  ];
  return files.map((file) => ({ ...file, role: 'imported' }));
}

function labelsOf({ types }: Unit): [string, TypeLabel][] {
  return [...types.labels].map(([name, label]) => [`${types.module.path} ${name}`, label]);
}
