import { CST, Lexer } from 'yaml';

/** A token of YAML, with what the tokens before it say of its place. */
export interface Lexeme {
  readonly type: Exclude<CST.TokenType, 'scalar'> | 'plain' | 'block-scalar' | 'other';
  readonly source: string;
  readonly start: number;
  readonly end: number;
  /** The last token on its line that is not white space. */
  readonly previous: Pick<Lexeme, 'type' | 'start' | 'end'> | undefined;
  /** Where each `{` or `[` around it stands, the outermost first. A closing bracket is still inside its own. */
  readonly brackets: readonly number[];
  /** Whether its line has had a block map's `key:`. */
  readonly afterKey: boolean;
  /** At least this many lists and maps are around it. */
  readonly depth: number;
  /** The start of its line, or of the line on which its outermost bracket opens. Lexing can begin anew there. */
  readonly restart: number;
}

/** The tokens from `from`, which starts a line, but for white space. Each is good until the next is taken. */
export function* lexemes(text: string, from: number): Generator<Lexeme> {
  const brackets: number[] = [];
  const columns: number[] = [];
  let previous: Lexeme['previous'];
  let [at, restart, afterKey] = [from, from, false];
  let scalar: 'plain' | 'block-scalar' = 'plain';
  let atScalar = false;

  for (const source of new Lexer().lex(text.slice(from))) {
    const lexed: Lexeme['type'] | 'scalar' = atScalar ? scalar : (CST.tokenType(source) ?? 'other');
    atScalar = lexed === 'scalar';
    if (lexed === 'scalar' || lexed === 'doc-mode') continue;
    const [type, start] = [lexed, at];
    if (type !== 'flow-error-end') at += source.length;

    if (type === 'newline' || type === 'block-scalar') {
      previous = undefined;
      if (type === 'block-scalar') scalar = 'plain';
      if (brackets.length === 0) [restart, afterKey] = [at, false];
    } else if (type !== 'space' && type !== 'byte-order-mark') {
      if (brackets.length === 0 && (type === 'seq-item-ind' || type === 'explicit-key-ind' || !previous)) {
        while ((columns.at(-1) ?? -1) >= start - restart) columns.pop();
        columns.push(start - restart);
      }
      const depth = columns.length - 1 + brackets.length;
      yield { type, source, start, end: at, previous, brackets, afterKey, depth, restart };
      if (type === 'block-scalar-header') scalar = 'block-scalar';
      else if (type === 'flow-map-start' || type === 'flow-seq-start') brackets.push(start);
      else if (type === 'flow-map-end' || type === 'flow-seq-end') brackets.pop();
      else if (type === 'flow-error-end') brackets.length = 0;
      else if (type === 'map-value-ind' && brackets.length === 0 && previous) afterKey = true;
      previous = { type, start, end: at };
    }
  }
  if (brackets.length > 0) {
    yield { type: 'flow-error-end', source: '', start: at, end: at, previous, brackets, afterKey, depth: 0, restart };
  }
}
