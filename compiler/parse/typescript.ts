import { ts } from 'ts-morph';

export interface SyntaxFault {
  readonly start: number;
  readonly end: number;
  readonly message: string;
}

/** One statement with `code` inside it. Positions in the tree are `shift` past those in `code`. */
export type Fragment =
  | { readonly statement: ts.Statement; readonly shift: number; readonly fault?: undefined }
  | { readonly fault: SyntaxFault };

/** TypeScript's checker recurses as deep as the tree is. */
const deepest = 400;

/** Parses `code` between `prefix` and `suffix`. */
export function parseFragment(prefix: string, code: string, suffix: string): Fragment {
  const whole = (message: string): Fragment => ({ fault: { start: 0, end: code.length, message } });
  let file: ts.SourceFile;
  try {
    file = ts.createSourceFile('fragment.ts', prefix + code + suffix, ts.ScriptTarget.Latest, true);
  } catch (error) {
    if (error instanceof RangeError) return whole('it nests too deep');
    throw error;
  }
  // The public way to a file's syntax errors is a whole program, which costs a thousand times more.
  const [first] = (file as ts.SourceFile & { parseDiagnostics: ts.DiagnosticWithLocation[] }).parseDiagnostics;
  const [statement, extra] = file.statements;
  if (first) {
    const start = Math.max(0, first.start - prefix.length);
    if (start >= code.length) return whole('it ends too soon');
    const end = Math.min(code.length, start + Math.max(1, first.length));
    return { fault: { start, end, message: `"${code.slice(start, end)}" is not expected here` } };
  }
  if (!statement || extra) return whole('it holds more than one statement');
  return code.length > deepest && isDeeperThan(statement, deepest)
    ? whole('it nests too deep')
    : { statement, shift: prefix.length };
}

function isDeeperThan(node: ts.Node, depth: number): boolean {
  return depth === 0 || ts.forEachChild(node, (child) => isDeeperThan(child, depth - 1)) === true;
}
