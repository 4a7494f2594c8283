// What generated code imports. It is not public, and holds no `node:` import, since Temporal bundles it.
export { createClient } from '../client/client.js';
export type { Client } from '../client/types.js';
