import { listOf, quote, shorten } from '../../../runtime/data/words.js';
import { error, type Wording, warning } from '../rule.js';

/** How `text` must be written for YAML to read it as one string. */
export function quoted(text: string): string {
  const line = shorten(text, 500).replace(/\s*\n\s*/g, ' ');
  return /["\\]/.test(line) ? `'${line.replaceAll("'", "''")}'` : `"${line}"`;
}

const quoteIt = (text: string): string => `put it in quotes: ${quoted(text)}`;

const rateHelp = {
  form: 'write a count, "/" and a duration, such as 20/s, 100/m or 5/10s',
  count: 'the count is a whole number from 1 to 2147483647; for less than one a second, write 1/2s or 30/m',
  duration: 'after "/" comes s, m, h, d, or a duration of at least 1ms, such as 10s',
  expression: "a queue's limits hold no expressions; write one such as 20/s",
};

export const parseCodes = {
  'yaml-syntax': error((wording: Wording) => wording),
  'yaml-indentation': error(({ character }: { character?: string }) =>
    character
      ? { message: `this line has ${character} where YAML needs a plain space`, help: 'indent with spaces only' }
      : {
          message: 'the indentation of this line does not fit the lines above it',
          help: 'the keys of one map start in the same column, and so do the "-" of one list',
        },
  ),
  'yaml-duplicate-key': error(({ key, opensDocument }: { key: string; opensDocument?: boolean }) => ({
    message: `the key ${quote(key)} is given twice`,
    help: opensDocument
      ? 'put a line "---" between two documents'
      : 'keep one of the two; if a new step begins here, put "- " before it',
  })),
  'yaml-alias': error((wording: Wording) => wording),
  'yaml-tag': error(({ text }: { text: string }) => ({
    message: 'YAML reads a value that starts with "!" as a tag',
    help: quoteIt(text),
  })),
  'yaml-needs-quotes': error(({ reason, text }: { reason: string; text: string }) => ({
    message: reason,
    help: quoteIt(text),
  })),
  'yaml-comment': warning(({ text }: { text: string }) => ({
    message: 'YAML takes the rest of this line, from "#", as a comment',
    help: `if it is part of the text, ${quoteIt(text)}`,
  })),
  'inexact-number': error(({ text }: { text: string }) => ({
    message: `${shorten(text)} cannot be held exactly as a JSON number`,
    help: `if it is text, such as an id, ${quoteIt(text)}`,
  })),
  'lost-spelling': error(({ text, value }: { text: string; value: unknown }) => ({
    message: `YAML reads ${shorten(text)} as ${value}`,
    help: `if it is text, ${quoteIt(text)}; otherwise write ${value}`,
  })),
  'file-limit': error(({ limit }: { limit: string }) => ({
    message: `this file is past a limit: ${limit}`,
    help: 'split it into several files, or several workflows',
  })),
  'unknown-key': error((d: { key: string; owner: string; keys: string[]; meant?: string; under?: string }) => ({
    message: `${d.owner} has no key ${quote(d.key)}`,
    help: d.under
      ? `if it belongs to ${quote(d.under)}, indent it further than that`
      : d.meant
        ? `did you mean ${quote(d.meant)}?`
        : `its keys are ${listOf(d.keys, 'and')}`,
  })),
  'missing-key': error(({ key, owner, help }: { key: string; owner: string; help?: string | undefined }) => ({
    message: `${owner} needs ${quote(key)}`,
    help,
  })),
  'misplaced-key': error(({ key, place, help }: { key: string; place: string; help: string }) => ({
    message: `${quote(key)} makes no sense ${place}`,
    help,
  })),
  'wrong-value': error((d: { subject: string; expected: string; found: string; help?: string | undefined }) => ({
    message: `${d.subject} must be ${d.expected}, but it is ${d.found}`,
    help: d.help,
  })),
  'invalid-rate': error(({ text, fault }: { text: string; fault: keyof typeof rateHelp }) => ({
    message: `${quote(text)} is not a rate`,
    help: rateHelp[fault],
  })),
  'no-step-kind': error(({ key, kinds }: { key: string | undefined; kinds: readonly string[] }) => ({
    message: 'this step does not say what to do',
    help: `${key ? `if ${quote(key)} belongs to the step above, remove the "-"; otherwise ` : ''}add one of ${listOf(kinds)}`,
  })),
  'two-step-kinds': error(({ first, second }: { first: string; second: string }) => ({
    message: `a step does one thing, but this one has both ${quote(first)} and ${quote(second)}`,
    help: `start a new step with "- ${second}:"`,
  })),
  'invalid-id': error(({ id }: { id: string }) => ({
    message: `${quote(id)} cannot name a step or a patch`,
    help: 'such a name is fixed text, with none of [ ] @ : # and no control character',
  })),
  'duplicate-id': error(({ id, first }: { id: string; first: string }) => ({
    message: `two steps have the id ${quote(id)}`,
    help: `the other is at ${first}`,
  })),
  'unclosed-expression': error(() => ({
    message: 'this "${" has no closing "}"',
    help: 'check the quotes and brackets inside it; for a literal "${", write "$${"',
  })),
  'template-condition': error(({ code }: { code: string }) => ({
    message: 'a condition must be boolean, but text around "${ }" makes this one a string',
    help: `write it as one expression: \${ ${shorten(code)} }`,
  })),
  'expression-in-key': warning(({ key }: { key: string }) => ({
    message: `the key ${quote(key)} is taken as it is written, since keys hold no expressions`,
    help: 'for a computed key, write the whole map as an expression: "${ { [name]: value } }"',
  })),
  'type-syntax': error(({ text, help }: { text: string; help?: string | undefined }) => ({
    message: text === '' ? 'a type is missing here' : `${quote(text)} is not a type`,
    help: help ?? 'a type is made of names, literals, T[], A | B and Record<string, T>',
  })),
  'probable-list': warning(({ name }: { name: string }) => ({
    message: `[${name}] is an enum of the one word ${quote(name)}`,
    help: `for a list of that type, write ${name}[]; to keep the word, ['${name}']`,
  })),
  'bare-json-schema': error(({ text }: { text: string }) => ({
    message: 'this is JSON Schema, but a map here lists the fields of an object',
    help: `write { $jsonSchema: ${shorten(text)} }`,
  })),
  'json-schema': error((wording: Wording) => wording),
  'json-schema-ignored': warning((wording: Wording) => wording),
};
