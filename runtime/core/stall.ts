import type { ErrorRecord } from '../data/status.js';

/** The code cannot go on with this history. Nothing of the turn may be stored, and the execution is spoilt. */
export class Stall extends Error {
  override readonly name = 'Stalled';
  readonly error: ErrorRecord;

  constructor(step: string, problem: string) {
    super(
      `${problem}. Deploy the definition that this instance started on, or its frozen file under released/, and it ` +
        'goes on by itself. To change a workflow while instances run, raise `version` or use `patched`.',
    );
    this.error = { name: this.name, message: this.message, step, data: null };
  }
}
