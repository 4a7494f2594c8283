import { posix } from 'node:path';
import type { Identity } from '../compat/lineage.js';
import type { Project, Workflow } from '../model/project.js';
import { slowToQueue } from './bounded.js';
import { stemOfSource } from './file-names.js';
import { activitiesFile, needsOf } from './files/activities-file.js';
import { declarationsFiles, declarationsOutline } from './files/declarations-file.js';
import { httpFile } from './files/http-file.js';
import * as index from './files/index-files.js';
import { programFile } from './files/program-file.js';
import { queuesFile, queuesOf } from './files/queues-file.js';
import { workflowFile } from './files/workflow-file.js';
import type { GeneratedFile, TypeLabel } from './origin.js';
import { Module } from './printer/module.js';
import { SourceOutput } from './source-output.js';
import { render } from './templates.js';
import { Unit } from './unit.js';
import { versionsOf } from './versions.js';

export interface Output {
  /** The whole output folder. Only for a project with no mistake. */
  files(): GeneratedFile[];
  /** For the type checker: the files with the steps, and those that they import. */
  readonly orchestrators: readonly GeneratedFile[];
  readonly imported: readonly GeneratedFile[];
  /** By a type's file and its name there, with a space between. */
  readonly typeLabels: ReadonlyMap<string, TypeLabel>;
}

/**
 * The generated folder. `root` is the definitions folder as spans name it. `identities` is what the comparison of
 * versions found; without it, the output is only for the type checker.
 *
 * The output of a definition file follows from that file and from what it refers to, and from nothing else.
 */
export function emit(project: Project, root: string, identities?: ReadonlyMap<Workflow, Identity>): Output {
  // The same wherever the build runs, and however the folder was named to it.
  const nameOf = (file: string): string => posix.relative(root, file);
  const place = (file: string): SourceOutput => {
    const source = nameOf(file);
    return new SourceOutput(`sources/${stemOfSource(source)}`, source);
  };
  const current = new Unit(project.current, place);
  const bySource = versionsOf(project, current, nameOf, identities);
  const versions = [...bySource.values()].flat(2);
  const frozen = versions.filter((version) => version.isFrozen);
  const units = [current, ...frozen.map((version) => version.unit)];

  const slow = slowToQueue(units.map((unit) => unit.declarations));
  const written = new Map(
    versions.map((version) => [version, workflowFile(version, nameOf(version.workflow.name.span.file), slow)]),
  );
  const orchestrators = [...written.values()].map(({ file }) => file);
  const errors = index.errorsIndex(current.outputs);
  const outlines = units.flatMap((unit) => unit.outputs.map((output) => declarationsOutline(unit, output)));
  const types = units.flatMap((unit) =>
    unit.outputs.map((output) =>
      render('types', output.types, { source: output.source, body: unit.types.body(output) }),
    ),
  );

  const files = (): GeneratedFile[] => {
    const withWorkflows = [...bySource.keys()];
    const outputs = [...new Set([...current.outputs, ...withWorkflows])];
    const needs = needsOf(current, frozen);
    const queues = queuesOf(current, needs, place);
    const validatorCode = new Map<string, string>();
    const hidden = [...needs].find(([, { errors }]) => errors.has('Activities'))?.[0];
    return [
      ...orchestrators,
      ...types,
      ...units.flatMap((unit) =>
        declarationsFiles(unit, unit === current ? outputs : unit.outputs, bySource, validatorCode),
      ),
      ...outputs.map((output) => activitiesFile(output, needs.get(output))),
      ...[...bySource].flatMap(([output, workflows]) => [
        programFile(output, workflows, written),
        httpFile(output, workflows),
      ]),
      ...[...queues].map(([output, own]) => queuesFile(output, own)),
      errors,
      index.typesIndex(current.types, current.outputs),
      index.activitiesIndex(outputs, hidden),
      index.declarationsIndex(withWorkflows),
      index.clientIndex(withWorkflows),
      index.programIndex(withWorkflows, [...queues.keys()]),
      index.httpIndex(withWorkflows, [...queues.keys()]),
      render('worker', new Module('worker.ts'), { hasQueues: queues.size > 0 ? 'true' : '' }),
    ];
  };
  return {
    files,
    orchestrators,
    imported: [...outlines, ...types, errors],
    typeLabels: new Map(units.flatMap((unit) => [...unit.types.labels])),
  };
}
