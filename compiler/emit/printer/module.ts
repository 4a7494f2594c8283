import { posix } from 'node:path';
import { type Doc, lines, object } from './doc.js';
import { stringLiteral } from './literals.js';
import { Names } from './names.js';

/** Something that a package or a generated file exports. The `from` of a file is its path, which ends in `.ts`. */
export interface Export {
  readonly from: string;
  readonly name: string;
  readonly isType?: boolean;
  /** Its name where it is imported, if `name` is taken there. */
  readonly alias?: string;
}

/** One generated file, which owns its imports and the names at its top level. */
export class Module {
  readonly names: Names;
  private readonly imported = new Map<string, Map<string, { local: string; isType: boolean }>>();
  private readonly reexports: { from: string; clause: string }[] = [];

  constructor(
    readonly path: string,
    reserved: Iterable<string> = [],
  ) {
    this.names = new Names(reserved);
  }

  /** A name for something that this file declares. */
  declare(...wishes: readonly string[]): Export {
    return { from: this.path, name: this.names.claim(...wishes) };
  }

  /** The name by which this file knows `symbol`. */
  use(symbol: Export, wish = symbol.name): string {
    if (symbol.from === this.path) return symbol.name;
    const symbols = this.imported.get(symbol.from) ?? new Map();
    this.imported.set(symbol.from, symbols);
    if (!symbols.has(symbol.name)) {
      const local = this.names.claim(wish, symbol.alias ?? `${wish}_`);
      symbols.set(symbol.name, { local, isType: symbol.isType ?? false });
    }
    return symbols.get(symbol.name).local;
  }

  helper(name: string): string {
    return this.use({ from: 'wfc/internal', name });
  }

  helperType(name: string): string {
    return this.use({ from: 'wfc/internal', name, isType: true });
  }

  exportAll(from: string, onlyTypes: boolean): void {
    this.reexports.push({ from, clause: onlyTypes ? 'type *' : '*' });
  }

  exportAs({ from, name, isType }: Export, exported: string): void {
    const specifier = name === exported ? name : `${name} as ${exported}`;
    this.reexports.push({ from, clause: `${isType ? 'type ' : ''}{ ${specifier} }` });
  }

  /** Packages first, then files, and then what it exports of other files. */
  imports(extension: string): Doc {
    const order = (from: string): string => `${Number(from.endsWith('.ts'))}${from}`;
    const sources = [...this.imported].sort(([a], [b]) => compare(order(a), order(b)));
    const imports = sources.map(([from, symbols]) => {
      const onlyTypes = [...symbols.values()].every((symbol) => symbol.isType);
      const specifiers = [...symbols]
        .sort(([a], [b]) => compare(a.toLowerCase(), b.toLowerCase()))
        .map(([name, { local, isType }]) => [
          isType && !onlyTypes ? 'type ' : '',
          name === local ? name : `${name} as ${local}`,
        ]);
      return [
        onlyTypes ? 'import type ' : 'import ',
        object(specifiers),
        ` from ${this.specifierOf(from, extension)};`,
      ];
    });
    const reexports = this.reexports.map(
      ({ from, clause }) => `export ${clause} from ${this.specifierOf(from, extension)};`,
    );
    return lines([...imports, ...(imports.length > 0 && reexports.length > 0 ? [''] : []), ...reexports]);
  }

  private specifierOf(from: string, extension: string): string {
    if (!from.endsWith('.ts')) return stringLiteral(from);
    const path = posix.relative(posix.dirname(`/${this.path}`), `/${from}`).replace(/\.ts$/, extension);
    return stringLiteral(path.startsWith('../') ? path : `./${path}`);
  }
}

/** Unlike `localeCompare`, the same on every machine. */
function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
