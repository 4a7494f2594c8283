import { posix } from 'node:path';
import { quote } from '../../runtime/data/words.js';
import type { Report } from '../diagnostics/catalogue.js';
import type { Wording } from '../diagnostics/rule.js';
import { invalidType } from '../model/invalid.js';
import type { TypeDeclaration } from '../model/project.js';
import { type Sources, shownPath } from '../model/sources.js';
import type { Type } from '../model/type.js';
import { genericHelp } from '../typescript/export.js';
import { type Outcome, readTypes } from '../typescript/index.js';
import type { Request } from '../typescript/program.js';
import { toModel } from '../typescript/to-model.js';
import type { SourceDocument } from './namespace.js';
import { identifier } from './type-syntax.js';
import { fieldOf, tokenOf, type YamlNode } from './yaml/node.js';

/** One `$typescript` in the definitions. */
interface Site {
  /** The keys that lead to it, with the workflow's name before those that belong to the workflow. */
  readonly keys: readonly string[];
  readonly request: Request | Wording;
}

const example = 'such as ../src/orders.ts#Order';
const isTypeScript = /\.(?:[cm]?ts|tsx)$/;

/** The `$typescript` types of a namespace. They are all read at the first use of one, so that they share a program. */
export class TypeScriptTypes {
  /** The parts of those types that need a name of their own. */
  readonly declarations: TypeDeclaration[] = [];
  private readonly sites = new Map<YamlNode, Site>();
  private readonly requests = new Map<string, Request>();
  private readonly types = new Map<YamlNode, Type>();
  private readonly reported = new Set<Outcome>();
  private readonly taken: Set<string>;
  private outcomes: Map<Request, Outcome> | undefined;

  constructor(
    private readonly documents: readonly SourceDocument[],
    typeNames: Iterable<string>,
    private readonly sources: Sources,
    private readonly report: Report,
  ) {
    this.taken = new Set(typeNames);
  }

  /** `node` is the value of the key. Each alias of it gets the same type. */
  parse(node: YamlNode): Type {
    const known = this.types.get(node);
    if (known) return structuredClone(known);
    const type = this.read(node);
    this.types.set(node, type);
    return type;
  }

  private read(node: YamlNode): Type {
    this.outcomes ??= this.readAll();
    const { span } = node.kind === 'scalar' ? tokenOf(node) : node;
    const site = this.sites.get(node);
    if (!site || node.kind === 'invalid') return invalidType(span);
    if ('message' in site.request) {
      this.report('typescript-reference', span, site.request);
      return invalidType(span);
    }
    const outcome = this.outcomes.get(site.request);
    if (outcome && 'root' in outcome) {
      const [section, ...rest] = site.keys;
      const { type, declarations } = toModel(outcome.root, span, {
        owner: section === 'types' && rest.length === 1 ? rest.join('') : nameFrom(rest),
        isDeclared: section === 'types' && rest.length === 1,
        claim: (wish) => this.claim(wish),
      });
      for (const declaration of declarations) this.declarations.push(declaration);
      return type;
    }
    if (outcome && !this.reported.has(outcome)) {
      this.reported.add(outcome);
      for (const { code, ...wording } of outcome.mistakes) this.report(code, span, wording);
    }
    return invalidType(span);
  }

  private claim(wish: string): string {
    let name = wish;
    for (let count = 2; this.taken.has(name); count++) name = `${wish}_${count}`;
    this.taken.add(name);
    return name;
  }

  private readAll(): Map<Request, Outcome> {
    for (const { path, root } of this.documents) {
      const workflow = fieldOf(root, 'workflow');
      for (const { key, value } of root.kind === 'map' ? root.entries : []) {
        const isShared = ['types', 'errors', 'activities'].includes(key.text) || workflow?.kind !== 'scalar';
        this.find(value, isShared ? [key.text] : ['workflow', workflow.text, key.text], path);
      }
    }
    return readTypes([...this.requests.values()], this.sources);
  }

  private find(node: YamlNode, keys: readonly string[], path: string): void {
    for (const { key, value } of node.kind === 'map' ? node.entries : []) {
      if (key.text !== '$typescript') this.find(value, [...keys, key.text], path);
      else if (!this.sites.has(value)) this.sites.set(value, { keys, request: this.requestOf(value, path) });
    }
  }

  private requestOf(node: YamlNode, from: string): Request | Wording {
    const text = node.kind === 'scalar' && typeof node.value === 'string' ? node.value.trim() : '';
    if (text === '') return { message: `"$typescript" takes a file and the name of a type, ${example}` };
    const mark = text.includes('#') ? text.lastIndexOf('#') : text.length;
    const [file, name] = [text.slice(0, mark), text.slice(mark + 1)];
    if (/^[a-z][a-z+.-]*:|^\/|\\/i.test(file) || file === '') {
      return { message: `${quote(text)} does not start with a relative path`, help: `write one with "/", ${example}` };
    }
    const path = posix.join(posix.dirname(from), file);
    if (!isTypeScript.test(path) || this.sources.read(path) === undefined) return this.missingFile(file, from);
    if (name === '') {
      return { message: `${quote(text)} names no type`, help: `add its name with no space before "#": ${file}#Name` };
    }
    if (!name.split('.').every((part) => identifier.test(part))) {
      const help = name.includes('<') ? genericHelp(name.slice(0, name.indexOf('<'))) : undefined;
      return { message: `${quote(name)} is not the name of a type`, help };
    }
    const request = this.requests.get(`${path}#${name}`) ?? { path, name };
    this.requests.set(`${path}#${name}`, request);
    return request;
  }

  private missingFile(file: string, from: string): Wording {
    const pathOf = (given: string): string => posix.join(posix.dirname(from), given);
    const stem = file.replace(/\.[jt]sx?$/, '');
    const meant = [`${stem}.ts`, `${stem}.tsx`, `${stem}.d.ts`, `${stem}/index.ts`, posix.join('..', file)].find(
      (candidate) => isTypeScript.test(candidate) && this.sources.read(pathOf(candidate)) !== undefined,
    );
    const help = isTypeScript.test(file)
      ? 'the path is relative to the file in which it stands'
      : 'name a .ts file by a relative path; for the type of a package, export it from such a file';
    return {
      message: `there is no TypeScript file ${quote(shownPath(this.sources, pathOf(file)))}`,
      help: meant ? `did you mean ${quote(meant)}?` : help,
    };
  }
}

/** It is made of the keys alone, so that no other `$typescript` can change it. */
function nameFrom(keys: readonly string[]): string {
  const name = keys.map((key) => key.replace(/[^\p{ID_Continue}$]/gu, '')).join('_');
  return keys.length === 1 ? `${name}_data` : name;
}
