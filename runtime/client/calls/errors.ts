import {
  InstanceExists,
  InstanceFinished,
  InstanceNotFound,
  InvalidData,
  InvalidStatus,
  LimitExceeded,
} from '../../data/errors.js';
import { NotSupported } from '../not-supported.js';
import { QueueNotFound } from '../queues.js';

/** The errors that any call may give. The server sends each by its name, with its status, and `remote` throws it again. */
export const callErrors = new Map<string, readonly [type: new (message: string) => Error, status: number]>([
  ['InvalidData', [InvalidData, 400]],
  ['InstanceNotFound', [InstanceNotFound, 404]],
  ['QueueNotFound', [QueueNotFound, 404]],
  ['InstanceExists', [InstanceExists, 409]],
  ['InstanceFinished', [InstanceFinished, 409]],
  ['InvalidStatus', [InvalidStatus, 409]],
  ['LimitExceeded', [LimitExceeded, 413]],
  ['NotSupported', [NotSupported, 501]],
]);

/** A request that is refused for a reason that only HTTP has. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    override readonly name: string,
    message: string,
  ) {
    super(message);
  }
}
