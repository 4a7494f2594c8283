import type { ErrorRecord } from '../data/status.js';

const deployOwn =
  'Deploy the definition that this instance is on, and it goes on by itself: `wfc recover` writes its frozen file under ' +
  'released/. To change a workflow while instances run, `wfc release` it first, and raise `version` or use `patched` ' +
  'where the build asks for it.';

/** The code cannot go on with this history. Nothing of the turn may be stored, and the execution is spoilt. */
export class Stall extends Error {
  override readonly name = 'Stalled';
  readonly error: ErrorRecord;

  constructor(
    step: string,
    private readonly problem: string,
    remedy: string = deployOwn,
  ) {
    super(`${problem}. ${remedy}`);
    this.error = { name: this.name, message: this.message, step, data: null };
  }

  /** The same, saying which definition the run is on and which was tried. */
  between(own: string, tried: string): Stall {
    if (own === tried) return this;
    const fingerprints = `The instance is on the definition with fingerprint ${own}, and this code has ${tried}`;
    return new Stall(this.error.step, `${this.problem}. ${fingerprints}`);
  }
}
