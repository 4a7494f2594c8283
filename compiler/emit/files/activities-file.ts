import type { ActivityDeclaration, ErrorDeclaration } from '../../model/project.js';
import type { Type } from '../../model/type.js';
import { stepsOf } from '../../model/walk.js';
import type { GeneratedFile } from '../origin.js';
import { block, type Doc, join, paragraphs, parameters } from '../printer/doc.js';
import { fieldName, jsDoc, stringLiteral } from '../printer/literals.js';
import { Module } from '../printer/module.js';
import { render } from '../templates.js';
import { distinctTypes } from '../types/distinct.js';
import type { Unit } from '../unit.js';
import type { Version } from '../versions.js';

interface InUnit<Declaration> {
  readonly declaration: Declaration;
  readonly unit: Unit;
}

export function activitiesFile(current: Unit, frozen: readonly Version[]): GeneratedFile {
  const module = new Module('activities.ts', ['Activities', 'Promise']);
  const errors = new Map<string, InUnit<ErrorDeclaration>>();
  for (const unit of [current, ...frozen.map((version) => version.unit)]) {
    for (const [name, { declaration }] of unit.errors) if (!errors.has(name)) errors.set(name, { declaration, unit });
  }
  // The classes get their names before any import can take one.
  const named = [...errors].map(([name, error]) => ({ ...error, local: module.names.claim(name, `${name}_`) }));
  const members = [...functionsOf(current, frozen)].map(([name, versions]) => functionCode(module, name, versions));
  const classes = named.map(({ declaration, unit, local }) => classCode(module, declaration, unit, local));
  return render('activities', module, { members: block(members), body: paragraphs(classes) });
}

/** Each activity that is a function, as every namespace that needs it declares it. */
function functionsOf(current: Unit, frozen: readonly Version[]): Map<string, InUnit<ActivityDeclaration>[]> {
  const called = frozen.flatMap(({ workflow, unit }) => {
    const names = new Set(
      [...stepsOf(workflow)].flatMap((step) => (step.kind === 'call' ? [step.activity.value] : [])),
    );
    return [...names].map((name) => ({ declaration: unit.activity(name).declaration, unit }));
  });
  const functions = new Map<string, InUnit<ActivityDeclaration>[]>();
  for (const activity of [
    ...current.namespace.activities.map((declaration) => ({ declaration, unit: current })),
    ...called,
  ]) {
    const { name, http } = activity.declaration;
    if (!http) functions.set(name.value, [...(functions.get(name.value) ?? []), activity]);
  }
  return functions;
}

/** One function serves every version, so it takes any of their inputs and gives what all of them expect. */
function functionCode(module: Module, name: string, versions: readonly InUnit<ActivityDeclaration>[]): Doc {
  const typesOf = (pick: (declaration: ActivityDeclaration) => Type | undefined): (Doc | undefined)[] =>
    distinctTypes(
      versions.map(({ declaration, unit }) => ({ type: pick(declaration), unit })),
      module,
    );
  const inputs = typesOf(({ input }) => input).map((code) => code ?? 'null');
  const outputs = typesOf(({ output }) => output).filter((code) => code !== undefined);
  const output =
    outputs.length === 1
      ? outputs
      : join(
          ' & ',
          outputs.map((code) => ['(', code, ')']),
        );
  const context = module.use({ from: 'wfc', name: 'ActivityContext', isType: true });
  return [
    jsDoc(versions[0]?.declaration.description),
    [fieldName(name), ': ', parameters([['input: ', join(' | ', inputs)], `context: ${context}`]), ' => '],
    outputs.length > 0 ? [output, ' | Promise<', output, '>;'] : 'unknown;',
  ];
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
