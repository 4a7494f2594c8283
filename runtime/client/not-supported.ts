import { brand } from '../data/brand.js';

/** The engine lacks this call altogether. */
export class NotSupported extends Error {
  override readonly name = 'NotSupported';
}
brand(NotSupported, 'NotSupported');

/** Throws if the call is to be part of the caller's transaction. */
export function refuseTransaction(engine: string, request: { readonly transaction?: unknown }): void {
  if (request.transaction === undefined) return;
  throw new NotSupported(`${engine} does not support the option transaction. Only postgres() can join one.`);
}
