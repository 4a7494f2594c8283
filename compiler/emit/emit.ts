import { posix } from 'node:path';
import type { Identity } from '../compat/lineage.js';
import type { Project, Workflow } from '../model/project.js';
import { activitiesFile } from './files/activities-file.js';
import { clientFile } from './files/client-file.js';
import { declarationsFile, declarationsOutline } from './files/declarations-file.js';
import { httpFile } from './files/http-file.js';
import { workflowFile } from './files/workflow-file.js';
import type { GeneratedFile, TypeLabel } from './origin.js';
import { indent, list } from './printer/doc.js';
import { type Export, Module } from './printer/module.js';
import { render } from './templates.js';
import { Unit } from './unit.js';
import { versionsOf } from './versions.js';

export interface Output {
  readonly files: readonly GeneratedFile[];
  /** For the type checker: the files with the steps, and those that they import. */
  readonly orchestrators: readonly GeneratedFile[];
  readonly imported: readonly GeneratedFile[];
  /** By a type's file and its name there, with a space between. */
  readonly typeLabels: ReadonlyMap<string, TypeLabel>;
}

/**
 * The generated folder. `root` is the definitions folder as spans name it. `identities` is what the comparison of
 * versions found; without it, the output is only for the type checker.
 */
export function emit(project: Project, root: string, identities?: ReadonlyMap<Workflow, Identity>): Output {
  const current = new Unit(project.current, '');
  const workflows = versionsOf(project, current, (file) => sourceName(file, root), identities);
  const versions = workflows.flat();
  const frozen = versions.filter((version) => version.isFrozen);
  const units = [current, ...frozen.map((version) => version.unit)];

  const written = versions.map((version) => ({
    version: version.workflow.version,
    ...workflowFile(version, sourceName(version.workflow.name.span.file, root)),
  }));
  const orchestrators = written.map(({ file }) => file);
  const entries = [
    programFile(written),
    activitiesFile(current, frozen),
    clientFile(workflows),
    render('worker', new Module('worker.ts'), {}),
    httpFile(workflows),
  ];
  // Each of these holds whatever the files before it have asked for.
  const outlines = units.map(declarationsOutline);
  const declarations = units.map((unit) => declarationsFile(unit, unit === current ? workflows : undefined));
  const validators = units.map(({ validators, source }) =>
    render('validators', validators.module, { source, body: validators.body() }),
  );
  const types = units.map(({ types, source }) => render('types', types.module, { source, body: types.body() }));

  const files = [...orchestrators, ...entries, ...declarations, ...validators, ...types];
  return {
    files,
    orchestrators,
    imported: [...outlines, ...types],
    typeLabels: new Map(units.flatMap(labelsOf)),
  };
}

/** The same wherever the build runs, and however the folder was named to it. */
function sourceName(file: string, root: string): string {
  return posix.relative(root, file);
}

function programFile(orchestrators: readonly { symbol: Export; version: number }[]): GeneratedFile {
  const module = new Module('program.ts', ['program']);
  const Program = module.helperType('Program');
  const names = orchestrators.map(({ symbol, version }) =>
    module.use({ ...symbol, alias: `${symbol.name}V${version}` }),
  );
  return render('program', module, { Program, body: indent(list(names)) });
}

function labelsOf({ types }: Unit): [string, TypeLabel][] {
  return [...types.labels].map(([name, label]) => [`${types.module.path} ${name}`, label]);
}
