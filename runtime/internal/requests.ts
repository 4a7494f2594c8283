// What a generated workflow imports if it takes or makes requests. It is not public.
export { ask } from '../workflow/ask.js';
export type { AskError } from '../workflow/errors.js';
export { answering, reply, replyWithError } from '../workflow/requests.js';
