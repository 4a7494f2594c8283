import { posix } from 'node:path';
import type { Project } from '../model/project.js';
import { activitiesFile } from './files/activities-file.js';
import { clientFile } from './files/client-file.js';
import { declarationsFile } from './files/declarations-file.js';
import { httpFile } from './files/http-file.js';
import { workflowFile } from './files/workflow-file.js';
import type { GeneratedFile } from './origin.js';
import { list, tallObject } from './printer/doc.js';
import { type Export, Module } from './printer/module.js';
import { render } from './templates.js';
import { Unit } from './unit.js';
import { versionsOf } from './versions.js';

export interface Output {
  readonly files: readonly GeneratedFile[];
  /** The types that the author declared, each as the file and the name that it has there, to the author's name. */
  readonly typeNames: ReadonlyMap<string, string>;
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
    ...orchestrators.map(({ file }) => file),
    programFile(orchestrators),
    activitiesFile(current, frozen),
    clientFile(workflows),
    render('worker', new Module('worker.ts'), {}),
    httpFile(workflows),
    // These come last, since they hold whatever the others have asked for.
    ...units.flatMap((unit) => [
      declarationsFile(unit, unit === current ? workflows : undefined),
      validatorsFile(unit),
      render('types', unit.types.module, { source: unit.source, body: unit.types.body() }),
    ]),
  ];
  return { files, typeNames: new Map(units.flatMap(typeNamesOf)) };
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

function validatorsFile({ validators, source }: Unit): GeneratedFile {
  const body = validators.body();
  return { ...render('validators', validators.module, { source, body }), outline: validators.outline() };
}

function typeNamesOf({ namespace, types }: Unit): [string, string][] {
  return namespace.types.map(({ name }) => [`${types.module.path} ${types.named(name.value)?.name}`, name.value]);
}
