const token = new RegExp(
  [
    String.raw`--[^\n\r]*`,
    String.raw`/\*`,
    // Only the start of a string, whose length could overflow the stack of a pattern.
    `e?'`,
    '"',
    String.raw`\$(?:[a-z_\x80-\uffff][\w\x80-\uffff]*)?\$`,
    String.raw`[a-z_\x80-\uffff][\w$\x80-\uffff]*`,
    ';',
  ].join('|'),
  'gi',
);

const control =
  /^(begin|start transaction|commit|end|abort|rollback(?! (work |transaction )?to\b)|prepare transaction$)(?= |$)/;

/** The first statement in `sql` that begins or ends a transaction, by its name. */
export function controlStatementIn(sql: string): string | undefined {
  if (!/begin|start|commit|end|abort|rollback|prepare/i.test(sql)) return undefined;
  for (const words of statementsIn(sql)) {
    const found = control.exec(words.join(' '));
    if (found) return found[0].toUpperCase();
  }
  return undefined;
}

/** The first three words of each statement. */
function* statementsIn(sql: string): Generator<string[]> {
  let words: string[] = [];
  for (let from = 0; ; ) {
    token.lastIndex = from;
    const [text] = token.exec(sql) ?? [];
    if (text === undefined) break;
    from = token.lastIndex;
    if (text === ';') {
      yield words;
      words = [];
    } else if (text === '/*') from = endOfComment(sql, from);
    else if (/^e'$/i.test(text)) from = endOfEscapedString(sql, from);
    // A doubled quote reads as two strings, which comes to the same.
    else if (/^['"$]/.test(text)) from = sql.includes(text, from) ? sql.indexOf(text, from) + text.length : sql.length;
    else if (words.length < 3 && !text.startsWith('--')) words.push(text.toLowerCase());
  }
  yield words;
}

function endOfComment(sql: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(sql);
    if (!mark) return sql.length;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return marks.lastIndex;
}

function endOfEscapedString(sql: string, from: number): number {
  const marks = /\\.|''?/gs;
  marks.lastIndex = from;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) if (mark[0] === "'") return marks.lastIndex;
  return sql.length;
}
