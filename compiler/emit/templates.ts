import { readFileSync } from 'node:fs';
import Handlebars from 'handlebars';
import { type ModuleForm, nodeModuleForm } from './module-form.js';
import type { GeneratedFile, Mark } from './origin.js';
import type { Doc } from './printer/doc.js';
import { commentText } from './printer/literals.js';
import type { Module } from './printer/module.js';
import { print } from './printer/print.js';

export type Template =
  | 'activities'
  | 'activities-index'
  | 'client'
  | 'declarations'
  | 'errors-index'
  | 'http'
  | 'program'
  | 'source-http'
  | 'source-program'
  | 'source-queues'
  | 'types'
  | 'validators'
  | 'worker'
  | 'workflow';

const compiled = new Map<string, HandlebarsTemplateDelegate>();

function load(name: Template | 'header'): HandlebarsTemplateDelegate {
  const known = compiled.get(name);
  if (known) return known;
  const text = readFileSync(new URL(`templates/${name}.hbs`, import.meta.url), 'utf8').replaceAll('\r\n', '\n');
  const template = Handlebars.compile(text, { strict: true, noEscape: true });
  compiled.set(name, template);
  return template;
}

export interface Filling {
  /** The definition file that it comes from, if there is only one. */
  readonly source?: string | undefined;
  /** The part whose marks are kept. */
  readonly body?: Doc;
  readonly [slot: string]: Doc | undefined;
}

/** Lays out one file. Every import must have been asked for by now. */
export function render(template: Template, module: Module, { source, body = '', ...slots }: Filling): GeneratedFile {
  const printed = print(body);
  const texts = Object.fromEntries(Object.entries(slots).map(([slot, doc = '']) => [slot, print(doc).text]));
  const textIn = (form: ModuleForm): string => {
    const header = load('header')({ ...form, source: source ? commentText(source) : '' }).trimEnd();
    const imports = print(module.imports(form.extension)).text;
    return load(template)({ ...texts, ...form, header, imports, body: printed.text });
  };
  let checked: string | undefined;
  // The type checker reads only some of the files.
  const text = (): string => (checked ??= textIn(nodeModuleForm));
  const offset = printed.marks.length > 0 ? text().lastIndexOf(printed.text) : 0;
  const marks = printed.marks.map((mark): Mark => ({ ...mark, start: mark.start + offset, end: mark.end + offset }));
  return {
    path: module.path,
    get text() {
      return text();
    },
    marks,
    textIn,
  };
}
