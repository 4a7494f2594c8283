import { once } from 'node:events';

export interface Call {
  instanceId: string;
  activity: string;
  input: unknown;
  attempt: number;
  idempotencyKey: string;
}

const nothing = () => undefined;

/** Each answer depends on the call alone, so that a worker that takes over answers as the first would have. */
const answers = {
  registerEmployee: () => true,
  deleteEmployeeRecord: nothing,
  createAccount(input, { attempt }) {
    if (input.fullName === 'Unlucky' || attempt === 1) throw new Error('The directory is busy');
  },
  grantAccess: ({ application }) => `access-${application}`,
  sendWelcome: nothing,
  sendSurvey: nothing,
  notifyApprover: nothing,
  processApproval: nothing,
  processRejection: nothing,
  escalateRequest: nothing,
  note: nothing,
  unbook: nothing,
  tick: nothing,
  echo: (input) => input,
  toString: (input) => `said ${input}`,
  hang: (_input, { signal }) => (signal.aborted ? null : once(signal, 'abort').then(() => null)),
  readRow: () => ({ sku: 'A-1', rowid: 7n }),
  pull(row) {
    const refused = { name: 'Error', message: 'refused', code: 'ECONNREFUSED', port: 1 };
    throw { name: 'LedgerError', message: row, cause: { name: 'AggregateError', message: '', errors: [refused] } };
  },
  packItem(item) {
    if (item === 'ink' || item === 'fragile') {
      throw Object.assign(new Error('None left'), { name: 'OutOfStock', data: { item } });
    }
    return `packed ${item}`;
  },
};

/** The activities of the test workflows. `observe` hears of each call first, and can hold it up. */
export function observedActivities(observe: (call: Call, context) => unknown) {
  const observed = Object.entries(answers).map(([activity, answer]) => [
    activity,
    async (input, context) => {
      const { instanceId, attempt, idempotencyKey } = context;
      await observe({ instanceId, activity, input, attempt, idempotencyKey }, context);
      return answer(input, context);
    },
  ]);
  return Object.fromEntries(observed);
}
