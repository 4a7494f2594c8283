import { errorsNamedBy, usedBy } from '../../compat/uses.js';
import type { ActivityDeclaration, ErrorDeclaration } from '../../model/project.js';
import type { Type } from '../../model/type.js';
import type { GeneratedFile } from '../origin.js';
import { block, type Doc, join, paragraphs, parameters } from '../printer/doc.js';
import { fieldName, jsDoc, stringLiteral } from '../printer/literals.js';
import { Module } from '../printer/module.js';
import type { SourceOutput } from '../source-output.js';
import { render } from '../templates.js';
import { distinctTypes } from '../types/distinct.js';
import type { Unit } from '../unit.js';
import type { Version } from '../versions.js';

interface InUnit<Declaration> {
  readonly declaration: Declaration;
  readonly unit: Unit;
}

/** What one source asks of the activities file, and gives it. */
export interface Needs {
  /** Each activity that is a function, as every namespace that needs it declares it. */
  readonly functions: Map<string, InUnit<ActivityDeclaration>[]>;
  readonly errors: Map<string, InUnit<ErrorDeclaration>>;
}

/** A name belongs to the source that declares it. If only frozen files do, it goes with a workflow that uses it. */
export function needsOf(current: Unit, frozen: readonly Version[]): Map<SourceOutput, Needs> {
  const bySource = new Map<SourceOutput, Needs>();
  const needsIn = (output: SourceOutput): Needs => {
    const needs = bySource.get(output) ?? { functions: new Map(), errors: new Map() };
    bySource.set(output, needs);
    return needs;
  };

  const functions = new Map<string, InUnit<ActivityDeclaration>[]>();
  const addFunction = (declaration: ActivityDeclaration, unit: Unit, owner: SourceOutput): void => {
    const name = declaration.name.value;
    const versions = functions.get(name) ?? [];
    if (versions.length === 0) needsIn(owner).functions.set(name, versions);
    functions.set(name, versions);
    versions.push({ declaration, unit });
  };
  for (const each of current.namespace.activities)
    if (!each.http) addFunction(each, current, current.outputOf(each.name));
  for (const version of frozen)
    for (const each of functionsCalledBy(version)) addFunction(each, version.unit, version.owner);

  const errors = new Set<string>();
  const addError = (name: string, unit: Unit, owner: SourceOutput): void => {
    const declaration = unit.errors.get(name)?.declaration;
    if (declaration && !errors.has(name)) needsIn(owner).errors.set(name, { declaration, unit });
    errors.add(name);
  };
  for (const { name } of current.namespace.errors) addError(name.value, current, current.outputOf(name));
  for (const { workflow, unit, owner } of frozen) {
    for (const name of errorsNamedBy({ workflow, declarations: unit.declarations }).keys()) addError(name, unit, owner);
  }
  for (const { unit, owner } of frozen) for (const name of unit.errors.keys()) addError(name, unit, owner);
  return bySource;
}

export function functionsCalledBy({ workflow, unit }: Version): ActivityDeclaration[] {
  return usedBy({ workflow, declarations: { ...unit.declarations, errors: new Map() } }).activities.filter(
    ({ http }) => !http,
  );
}

export function activitiesFile(output: SourceOutput, needs: Needs | undefined): GeneratedFile {
  const module = new Module(output.pathOf('activities'), ['Activities', 'Promise']);
  // The classes get their names before any import can take one.
  const named = [...(needs?.errors ?? [])].map(([name, error]) => ({
    ...error,
    local: module.names.claim(name, `${name}_`),
  }));
  const members = [...(needs?.functions ?? [])].map(([name, versions]) => functionCode(module, name, versions));
  const classes = named.map(({ declaration, unit, local }) => classCode(module, declaration, unit, local));
  return render('activities', module, { source: output.source, members: block(members), body: paragraphs(classes) });
}

/** One function serves every version, so it takes any of their inputs and gives what all of them expect. */
function functionCode(module: Module, name: string, versions: readonly InUnit<ActivityDeclaration>[]): Doc {
  const typesOf = (
    pick: (declaration: ActivityDeclaration) => Type | undefined,
    isGiven = false,
  ): (Doc | undefined)[] =>
    distinctTypes(
      versions.map(({ declaration, unit }) => ({ type: pick(declaration), unit })),
      module,
      isGiven,
    );
  const inputs = typesOf(({ input }) => input).map((code) => code ?? 'null');
  const outputs = typesOf(({ output }) => output, true).filter((code) => code !== undefined);
  const output =
    outputs.length === 1
      ? outputs
      : join(
          ' & ',
          outputs.map((code) => ['(', code, ')']),
        );
  const context = contextCode(
    module,
    typesOf(({ progress }) => progress),
    versions.some(({ declaration }) => declaration.transactional),
  );
  return [
    jsDoc(versions[0]?.declaration.description),
    [
      fieldName(name),
      ': ',
      parameters([
        ['input: ', join(' | ', inputs)],
        ['context: ', context],
      ]),
      ' => ',
    ],
    outputs.length > 0 ? [output, ' | Promise<', output, '>;'] : 'unknown;',
  ];
}

/** It can report if any version has `progress`, and then only what all of those accept. It has `db` if any has that. */
function contextCode(module: Module, progress: readonly (Doc | undefined)[], hasDb: boolean): Doc {
  const named = (name: string): Doc => module.use({ from: 'wfc', name, isType: true });
  const types = progress.filter((code) => code !== undefined);
  if (types.length === 0) return named(hasDb ? 'TransactionContext' : 'ActivityContext');
  return join(
    ' | ',
    types.map((code) => [named('ProgressContext'), '<', code, '>', hasDb ? [' & ', named('TransactionContext')] : '']),
  );
}

function classCode(module: Module, { name, data }: ErrorDeclaration, unit: Unit, local: string): Doc {
  const base = data
    ? [module.helper('DeclaredError'), '<', unit.types.code(data, module), '>']
    : module.helper('DatalessError');
  const code = [
    `class ${local} extends `,
    base,
    ' ',
    block([`override readonly name = ${stringLiteral(name.value)};`]),
  ];
  if (local === name.value) return ['export ', code];
  // A class called Activities would merge with the interface.
  const exported = name.value === 'Activities' ? `const Activities = ${local}` : `{ ${local} as ${name.value} }`;
  return paragraphs([['export ', code], `export ${exported};`]);
}
