import type { Token } from '../model/source.js';
import type { Case } from '../model/step.js';
import type { Type } from '../model/type.js';
import type { Expression, Value } from '../model/value.js';
import type { ModuleForm } from './module-form.js';
import type { TypeTable } from './types/table.js';

export interface DeclaredType {
  readonly type: Type;
  readonly table: TypeTable;
}

/** What the author calls a generated type: by its own name if `isDeclared`, and otherwise by what it belongs to. */
export interface TypeLabel {
  readonly text: string;
  readonly isDeclared: boolean;
}

/** What a value is for, which says how it is checked and how a mistake in it is worded. */
export type Role =
  /** It must fit the place where the generated code puts it. `subject` names that: "the input of chargeCard". */
  | {
      readonly kind: 'slot';
      readonly subject: string;
      readonly declared?: DeclaredType | undefined;
      readonly mayBeAbsent?: true;
    }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'condition' }
  | { readonly kind: 'templatePart' }
  | { readonly kind: 'list' }
  /** A header or a query parameter of an `http` activity. */
  | { readonly kind: 'parameter'; readonly what: string }
  | { readonly kind: 'switch'; readonly cases: readonly Case[]; readonly hasElse: boolean };

/** What the author wrote that a stretch of generated code stands for. */
export type Origin =
  | { readonly kind: 'value'; readonly value: Value; readonly role?: Role | undefined }
  /** The code of `expression` from `start` to `end`: copied, unless the lengths differ. */
  | { readonly kind: 'code'; readonly expression: Expression; readonly start: number; readonly end: number }
  | { readonly kind: 'case'; readonly token: Token<unknown> }
  /** A key of a map, or of `set`, which TypeScript blames for a fault of its value. */
  | { readonly kind: 'key'; readonly token: Token }
  /** Code that repeats what the author wrote elsewhere, where its mistakes are reported. */
  | { readonly kind: 'echo' };

export interface Mark {
  readonly start: number;
  readonly end: number;
  readonly origin: Origin;
}

export interface GeneratedFile {
  /** Its type errors are only warnings. */
  readonly isLenient?: boolean;
  readonly path: string;
  /** As the type checker reads it. */
  readonly text: string;
  /** Outermost first. */
  readonly marks: readonly Mark[];
  /** As it is written to the output folder. */
  textIn(form: ModuleForm): string;
}
