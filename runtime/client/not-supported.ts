import { brand } from '../data/brand.js';

/** The engine lacks this call altogether. */
export class NotSupported extends Error {
  override readonly name = 'NotSupported';
}
brand(NotSupported, 'NotSupported');
