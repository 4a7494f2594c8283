// What a generated workflow imports if it waits by key. It is not public.
export { waitAnyByKey, waitByKey } from '../workflow/keyed-wait.js';
