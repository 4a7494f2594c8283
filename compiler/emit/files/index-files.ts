/**
 * The files that all sources share. Each has a line for each source and nothing else of theirs, so that git merges two
 * branches that add a file, unless both sort into the same place.
 */
import { posix } from 'node:path';
import { outputFormat } from '../../../runtime/data/output-format.js';
import type { GeneratedFile } from '../origin.js';
import { block, type Doc, indent, lines, newline } from '../printer/doc.js';
import { Module } from '../printer/module.js';
import { capitalized } from '../printer/names.js';
import type { SourceOutput } from '../source-output.js';
import { render } from '../templates.js';
import type { TypesFile } from '../types/types-file.js';
import { errorsPath } from '../unit.js';

type Part = Parameters<SourceOutput['pathOf']>[0];

export function typesIndex(types: TypesFile, outputs: readonly SourceOutput[]): GeneratedFile {
  const module = new Module('types.ts');
  for (const output of outputs) module.exportAll(output.pathOf('types'), true);
  for (const [name, symbol] of types.clashes()) module.exportAs(symbol, name);
  return render('types', module, { body: outputs.length > 0 ? '' : 'export {};' });
}

export function errorsIndex(outputs: readonly SourceOutput[]): GeneratedFile {
  const module = new Module(errorsPath, ['declaredErrors', 'DeclaredErrors']);
  const members = [...useEach(module, outputs, 'declarations', 'Errors'), 'never'];
  return render('errors-index', module, {
    ErrorDeclaration: module.helperType('ErrorDeclaration'),
    FrozenError: module.helperType('FrozenError'),
    members: indent(members.map((member) => [newline, '| ', member])),
    body: spread(useEach(module, outputs, 'declarations', 'errors')),
  });
}

export function declarationsIndex(outputs: readonly SourceOutput[]): GeneratedFile {
  const module = new Module('declarations.ts', ['contracts']);
  const head = `export const contracts: readonly ${module.helperType('Contract')}[] = `;
  return render('declarations', module, {
    requireFormat: module.helper('requireFormat'),
    format: String(outputFormat),
    body: [
      ['/** Every version of each workflow, the newest first. */', newline],
      [head, spread(useEach(module, outputs, 'declarations', 'contracts')), ';'],
    ],
  });
}

export function clientIndex(outputs: readonly SourceOutput[]): GeneratedFile {
  const module = new Module('client.ts', ['Workflows', 'createClient']);
  return render('client', module, {
    Engine: module.use({ from: 'wfc', name: 'Engine', isType: true }),
    Client: module.helperType('Client'),
    createClient: module.use({ from: 'wfc/internal', name: 'createClient', alias: 'createTypedClient' }),
    contracts: module.use({ from: 'declarations.ts', name: 'contracts' }),
    body: merged(module, outputs, 'declarations', 'Workflows'),
  });
}

/** `hidden` is the source with an error called Activities, whose class the interface would keep out of `export *`. */
export function activitiesIndex(outputs: readonly SourceOutput[], hidden: SourceOutput | undefined): GeneratedFile {
  const module = new Module('activities.ts', ['Activities']);
  for (const output of outputs) module.exportAll(output.pathOf('activities'), false);
  const hiddenClass = hidden && module.use({ from: hidden.pathOf('activities'), name: 'Activities_' });
  return render('activities-index', module, {
    body: [
      merged(module, outputs, 'activities', 'Activities'),
      hiddenClass ? [newline, newline, `export const Activities = ${hiddenClass};`] : '',
    ],
  });
}

/** `withQueues` are the sources that have a file of queues. */
export function programIndex(outputs: readonly SourceOutput[], withQueues: readonly SourceOutput[]): GeneratedFile {
  const module = new Module('program.ts', ['program', 'Calls', 'Queues', 'QueueOf', '__filename']);
  return render('program', module, {
    Program: module.helperType('Program'),
    body: indent(spread(useEach(module, outputs, 'program', 'workflows'))),
    calls: merged(module, outputs, 'program', 'Calls'),
    queues: queuesOf(module, withQueues),
    names: merged(module, withQueues, 'queues', 'Queues'),
    uses: merged(module, withQueues, 'queues', 'QueueOf'),
  });
}

export function httpIndex(outputs: readonly SourceOutput[], withQueues: readonly SourceOutput[]): GeneratedFile {
  const module = new Module('http.ts', ['api', 'createHandler']);
  const from = 'wfc/internal/http';
  for (const name of ['ApiDescription', 'Handler', 'HandlerOptions']) module.use({ from, name, isType: true });
  module.use({ from, name: 'createHandler', alias: 'createApiHandler' });
  module.use({ from: 'wfc', name: 'Engine', isType: true });
  module.use({ from: 'declarations.ts', name: 'contracts' });
  return render('http', module, {
    body: indent(spread(useEach(module, outputs, 'http', 'workflows'))),
    queues: queuesOf(module, withQueues),
  });
}

function queuesOf(module: Module, outputs: readonly SourceOutput[]): Doc {
  return outputs.length > 0 ? indent(spread(useEach(module, outputs, 'queues', 'queues'))) : '';
}

/** Imports `name` from each source under a name of that source's. It is a type if it has a capital. */
function useEach(module: Module, outputs: readonly SourceOutput[], part: Part, name: string): string[] {
  const isType = name === capitalized(name);
  return outputs.map((output) => {
    const local = posix.basename(output.prefix) + capitalized(name);
    return module.use({ from: output.pathOf(part), name, isType }, isType ? capitalized(local) : local);
  });
}

/** A list that takes a line for each item however few they are. */
function spread(names: readonly string[]): Doc {
  return ['[', indent(names.map((name) => [newline, `...${name},`])), newline, ']'];
}

/** One interface with the members of each source's. */
function merged(module: Module, outputs: readonly SourceOutput[], part: Part, name: string): Doc {
  const bases = useEach(module, outputs, part, name).map((base) => `extends ${base} `);
  return lines((bases.length > 0 ? bases : ['']).map((base) => [`export interface ${name} `, base, block([])]));
}
