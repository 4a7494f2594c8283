/** The engine lacks this call altogether. */
export class NotSupported extends Error {
  override readonly name = 'NotSupported';
}
