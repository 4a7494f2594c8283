// What generated http.ts imports. It is not public.
export type { ApiDescription } from '../http/description.js';
export { createHandler, type Handler, type HandlerOptions } from '../http/handler.js';
