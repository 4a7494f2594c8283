import { quote } from '../../../runtime/data/words.js';
import { error, type Wording } from '../rule.js';

export const httpCodes = {
  'unsendable-header': error(({ name, help }: { name: string; help: string }) => ({
    message: `the header ${quote(name)} cannot be set`,
    help,
  })),
  'missing-origins': error(() => ({
    message: 'this "url" may come whole from "input", so it must be held to some origins',
    help: 'list them beside it: origins: [https://api.example.com]',
  })),
  'invalid-origin': error((wording: Wording) => wording),
  'misplaced-path': error(({ reason }: { reason: string }) => ({
    message: `path() ${reason}`,
    help: 'it is a whole part of a "url", after a "/": ${ env.API_URL }/${ path(input.name) }',
  })),
  'invalid-oauth': error((wording: Wording) => wording),
};
