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

/** For an engine that cannot encrypt. One that `stores` nothing itself has no use for `WFC_KEYS`, and may ignore it. */
export function refuseKeys(engine: string, options: unknown, stores = true): void {
  if (Object(options).keys !== undefined && !Array.isArray(options)) {
    const remedy = stores ? 'Only sqlite() and postgres() encrypt' : 'Give them to the server';
    throw new NotSupported(`${engine} does not support the option keys. ${remedy}.`);
  }
  if (stores && process.env.WFC_KEYS) {
    throw new NotSupported(`WFC_KEYS is set, but ${engine} would store data unencrypted. Unset it for this process.`);
  }
}
