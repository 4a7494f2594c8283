type Slip = readonly [pattern: RegExp, advice: string];

const pasted: readonly Slip[] = [
  [/^```/m, 'Remove the ``` of the Markdown code block.'],
  [/(?:^ *|:)\u00a0/m, 'Replace the no-break space with a plain one.'],
];

const slips: Readonly<Record<'json' | 'yaml', readonly Slip[]>> = {
  yaml: pasted,
  json: [
    ...pasted,
    [/(?<=^|\s)\/[/*]/m, 'JSON has no comments.'],
    [/,(?=\s*[\]}])/, 'JSON has no comma after the last item.'],
    [/[“”]|(?<=[{[,:]\s?)'/, 'JSON has only straight double quotes.'],
  ],
};

/** For a text that did not parse: a line on the likely cause, which a parser's own message seldom names. */
export function syntaxAdvice(text: string, format: keyof typeof slips): string {
  for (const [pattern, advice] of slips[format]) {
    const at = text.search(pattern);
    if (at >= 0) return `\nLine ${text.slice(0, at).split('\n').length}: ${advice}`;
  }
  return '';
}
