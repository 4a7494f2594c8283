import { didYouMean, listOf, quote } from '../../../runtime/data/words.js';
import { error, warning } from '../rule.js';

const mostListed = 12;

function some(items: readonly string[], conjunction: 'and' | 'or'): string {
  const shown =
    items.length > mostListed ? [...items.slice(0, mostListed), `${items.length - mostListed} more`] : items;
  return listOf(shown, conjunction);
}

/** `value` is the author's text in quotes. `subject` names a place: "the input of chargeCard". */
export const typecheckCodes = {
  'unknown-field': error(
    (d: { owner: string; field: string; known: readonly string[]; meant?: string | undefined }) => ({
      message: `${d.owner} has no field ${quote(d.field)}`,
      help:
        (d.meant === undefined ? didYouMean(d.field, d.known) : `did you mean ${quote(d.meant)}?`) ??
        (d.known.length > 0 ? `it has ${some(d.known.map(quote), 'and')}` : undefined),
    }),
  ),
  'unlisted-field': warning((d: { owner: string; field: string; meant: string | undefined }) => ({
    message: `${d.owner} allows the field ${quote(d.field)}, but does not list it`,
    help: d.meant ? `did you mean ${quote(d.meant)}?` : `if it is meant, write ['${d.field}'] in place of .${d.field}`,
  })),
  'uncertain-field': error((d: { owner: string; field: string; tag: string | undefined }) => ({
    message: `only some forms of ${d.owner} have the field ${quote(d.field)}`,
    help: `first test ${d.tag ? quote(d.tag) : 'which form it has'}, with "if" or "switch"`,
  })),
  'missing-field': error((d: { subject: string; fields: readonly string[] }) => ({
    message: `${d.subject} lacks the field${d.fields.length > 1 ? 's' : ''} ${some(d.fields.map(quote), 'and')}`,
  })),
  'wrong-type': error((d: { subject: string; expected: string; actual: string; help?: string | undefined }) => ({
    message: `${d.subject} must be ${d.expected}, but this is ${d.actual}`,
    help: d.help,
  })),
  'invalid-literal': error((d: { subject: string; value: string; problem: string }) => ({
    message: `${d.value} does not fit ${d.subject}: ${d.problem}`,
  })),
  'possibly-absent': error((d: { code: string; absent: string; isRead: boolean; mayChange: boolean }) => ({
    message: `${quote(d.code)} is possibly ${d.absent}`,
    help:
      `test it first, as in "if: ${d.code} ${d.absent.includes(' ') ? '!= null' : `!== ${d.absent}`}", or ` +
      (d.isRead ? 'read from it with "?."' : 'give a default with "??"') +
      (d.mayChange
        ? '. A test of what a handler or another branch can set holds only until the next step that waits'
        : ''),
  })),
  'unknown-value': error((d: { value: string }) => ({
    message: `the type of ${d.value} is not known`,
    help: 'declare its type, test it with "typeof", or cast it with "as"',
  })),
  'condition-not-boolean': error((d: { value: string; actual: string; comparison: string | undefined }) => ({
    message: `a condition must be boolean, but ${d.value} is ${d.actual}`,
    help: `nothing is truthy: ${d.comparison ? `write ${quote(d.comparison)}` : 'compare it with something'}`,
  })),
  'not-text': error((d: { code: string; actual: string; isList: boolean; place: string }) => ({
    message: `${quote(d.code)} is ${d.actual}, and ${d.isList ? 'a list' : 'an object'} cannot stand in ${d.place}`,
    help: d.isList
      ? `join its items, as in ${d.code}.join(', ')`
      : `name one of its fields, or write JSON.stringify(${d.code})`,
  })),
  'not-a-list': error((d: { value: string; actual: string; help: string | undefined }) => ({
    message: `"forEach" needs a list, but ${d.value} is ${d.actual}`,
    help: d.help,
  })),
  'missing-case': error((d: { missing: readonly string[]; isOpen: boolean }) => ({
    message: `this switch has no case for ${d.isOpen ? 'the other values of ' : ''}${some(d.missing, 'or')}`,
    help: d.isOpen || d.missing.includes('undefined') ? 'add "else"' : 'add the missing cases, or "else"',
  })),
  'never-equal': error((d: { value: string; actual: string; other: string; help: string | undefined }) => ({
    message: `${d.value} is ${d.actual} here, and so never equals ${d.other}`,
    help: d.help,
  })),
  'type-error': error((d: { message: string; help?: string | undefined }) => d),
};
