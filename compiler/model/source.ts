/** A stretch of a definition file, in UTF-16 offsets into its text. `file` is the path that diagnostics show. */
export interface Span {
  readonly file: string;
  readonly start: number;
  readonly end: number;
}

/** A scalar as the author wrote it, such as a name. */
export interface Token<Value = string> {
  readonly value: Value;
  readonly span: Span;
}
