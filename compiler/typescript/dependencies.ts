import { ts } from 'ts-morph';
import { type Files, isInPackage } from './files.js';
import { type Binding, everything, isAugmentation, Outline, specifierOf } from './outline.js';
import type { Resolver } from './resolver.js';
import { type Bearing, usesIn } from './uses.js';

/** `ambient` code is loaded for the globals that it may declare, and its errors do not count. */
type Need = Bearing | 'ambient';

/**
 * The code from which one exported type comes, found from syntax. The file of a type often imports a whole service, and
 * the generated client too. None of that is read, so it costs no time, and its errors and edits do not reach the build.
 */
export class Dependencies {
  readonly sourceFiles = new Set<ts.SourceFile>();
  /** The statements that are needed of the user's modules. Any other file is needed whole. */
  readonly statements = new Set<ts.Statement>();
  /** The parts of those statements whose errors may have changed the type. */
  readonly nodes = new Map<ts.Node, Bearing>();
  private readonly asked = new Set<string>();
  private readonly pending: (() => void)[] = [];

  constructor(
    private readonly files: Files,
    private readonly resolver: Resolver,
  ) {}

  /** Adds an export of the file, or with no `name`, only what it declares globally. */
  add(path: string, name?: string): void {
    this.needExport(path, name, 'direct');
    for (const work of this.pending) work();
    this.pending.length = 0;
  }

  /** The files that change what names mean in others. */
  ambientFiles(): string[] {
    const isAmbient = (file: ts.SourceFile): boolean =>
      !file.fileName.endsWith('.json') && (!ts.isExternalModule(file) || file.statements.some(isAugmentation));
    return [...this.sourceFiles].filter(isAmbient).map(({ fileName }) => fileName);
  }

  private once(key: readonly unknown[], work: () => void): void {
    if (this.asked.size < this.asked.add(key.join('\0')).size) this.pending.push(work);
  }

  private needExport(path: string, name: string | undefined, bearing: Need): void {
    const file = this.files.sourceFile(path);
    this.once(['file', path], () => this.enter(file));
    if (name === undefined || isNeededWhole(file)) return;
    this.once(['export', path, name, bearing], () => {
      const { exports, passedOn } = outlineOf(file);
      const own = name === everything ? [...exports.values()].flat() : (exports.get(name) ?? []);
      for (const binding of own) this.need(binding, bearing);
      if (own.length > 0 && name !== everything) return;
      for (const binding of passedOn) {
        this.statements.add(binding.statement);
        if (binding.from) this.needImport(binding.from, name, bearing);
        else this.need(binding, bearing);
        // A module that is missing here matters only if it was to supply the name, which is an error of its own.
        if (binding.from && name === everything) this.note(binding.from, bearing);
      }
    });
  }

  private enter(file: ts.SourceFile): void {
    this.sourceFiles.add(file);
    for (const path of this.resolver.referencesOf(file)) this.needExport(path, undefined, 'direct');
    if (isNeededWhole(file)) {
      for (const from of specifiersIn(file)) this.needImport(from, everything, 'ambient');
      return;
    }
    for (const binding of outlineOf(file).effects) {
      this.statements.add(binding.statement);
      if (binding.from) this.needImport(binding.from, undefined, 'ambient');
      else this.need(binding, 'ambient');
    }
  }

  private needImport(from: ts.StringLiteralLike, name: string | undefined, bearing: Need): void {
    const found = this.resolver.module(from.text, from.getSourceFile().fileName);
    if (found) this.needExport(found.resolvedFileName, name, bearing);
  }

  private needLocal(file: ts.SourceFile, name: string, bearing: Need, member?: string): void {
    this.once(['local', file.fileName, name, bearing, member], () => {
      for (const binding of outlineOf(file).locals.get(name) ?? []) this.need(binding, bearing, member);
    });
  }

  private need({ node, statement, from, name }: Binding, bearing: Need, member?: string): void {
    const file = statement.getSourceFile();
    this.statements.add(statement);
    this.note(node, bearing);
    if (from) {
      this.note(from, bearing);
      this.needImport(from, name === everything ? (member ?? name) : name, bearing);
    } else if (name !== undefined) {
      this.needLocal(file, name, bearing);
    } else {
      this.once(['statement', file.fileName, statement.pos, bearing], () => {
        for (const use of usesIn(statement)) {
          const weaker = bearing === 'direct' ? use.bearing : bearing;
          if (use.from) this.needImport(use.from, use.name, weaker);
          else this.needLocal(file, use.name, weaker, use.member);
        }
      });
    }
  }

  private note(node: ts.Node, bearing: Need): void {
    if (bearing !== 'ambient' && this.nodes.get(node) !== 'direct') this.nodes.set(node, bearing);
  }
}

export function isNeededWhole(file: ts.SourceFile): boolean {
  return isInPackage(file.fileName) || !ts.isExternalModule(file);
}

function perFile<Result>(work: (file: ts.SourceFile) => Result): (file: ts.SourceFile) => Result {
  const results = new WeakMap<ts.SourceFile, Result>();
  return (file) => {
    const result = results.get(file) ?? work(file);
    results.set(file, result);
    return result;
  };
}

export const outlineOf = perFile((file) => new Outline(file));

const specifiersIn = perFile((file) => {
  const nodes: ts.Node[] = [file];
  for (const node of nodes) ts.forEachChild(node, (child) => void nodes.push(child));
  return nodes.flatMap((node) => specifierOf(node) ?? []);
});
