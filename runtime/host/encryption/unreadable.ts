import { MissingValue } from '../blobs/blobs.js';

/** A stored text does not decrypt. As a missing value does, it stalls its own instance. */
export class Unreadable extends MissingValue {
  constructor(
    what: string,
    /** The key of its instance's row. */
    readonly instance?: number,
  ) {
    super(what);
    Object.assign(this, { name: 'Unreadable' });
    this.message = `${what} cannot be decrypted: it is damaged, or has been moved from another place in the database`;
  }
}
