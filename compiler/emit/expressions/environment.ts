import type { ts } from 'ts-morph';
import type { Value } from '../../model/value.js';
import type { Module } from '../printer/module.js';
import type { TypesFile } from '../types/types-file.js';

/** What writing a value needs to know of the place where it stands. */
export interface Environment {
  /** The functions through which a part of an expression is passed, the outermost first. */
  readonly callsAround?: ReadonlyMap<ts.Node, readonly string[]>;
  /** The code that takes the place of a part. */
  readonly replacements?: ReadonlyMap<ts.Node, string>;
  readonly module: Module;
  readonly types: TypesFile;
  /** Whether the objects that it builds must inherit nothing. */
  readonly needsBareObjects: boolean;
  /** The code for a name in scope; `undefined` for a function that needs no run, or a global. */
  codeOf(name: string): string | undefined;
  /** The fields of `state` that the runtime must be told of before a variable takes this value. */
  retainedBy?(value: Value): readonly string[];
  /** Told of each name that is read where only the members of an enum may do. */
  expectEnum?(name: string): void;
}

/** The globals that expressions or generated code may use, which no import or variable may hide. */
export const globalNames: readonly string[] = `$ Array Boolean Infinity JSON Math NaN Number Object ReadonlyArray Record
  String encodeURIComponent env error event input isFinite isNaN now outcome parseFloat parseInt patched random secret state
  thrown uuid workflow`.split(/\s+/);

export const pureFunctions: ReadonlySet<string> = new Set([
  'addCalendar',
  'addTime',
  'chunk',
  'millisBetween',
  'range',
]);
