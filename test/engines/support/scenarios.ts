/** What every engine must do as SQLite does. The expected values are model-labelled, and SQLite is held to them too. */
import type { Call } from './activities.js';
import { eventually, reachesStage } from './eventually.js';

interface Scenario {
  workflow: string;
  input?: unknown;
  /** Raised before any worker runs, so that they beat a short timeout however slow the machine is. */
  events?: [string, unknown, object?][];
  /** What the test does while the workers run. */
  act?(client, id: string): Promise<unknown>;
  ends: object;
  calls: string[];
}

const employee = (fullName: string) => ({
  employeeId: 'e042',
  fullName,
  managerEmail: 'manager@example.com',
  startDate: '2030-02-01',
  applications: ['mail', 'chat', 'payroll'],
});
const onboarded = (success: boolean, message: string) => ({ output: { employeeId: 'e042', success, message } });
const request = { requestId: 'r1', approver: 'boss@example.com', summary: 'A desk' };
const times = (count: number, activity: string) => Array<string>(count).fill(activity);
const awkward = { '': 0, text: 'nul \u0000, half \ud800, Zoé', empty: '', no: false, ['__proto__']: [null] };

export const scenarios: Record<string, Scenario> = {
  signed: {
    workflow: 'Onboarding',
    input: employee('Zoé Example'),
    events: [['ContractSigned', { signed: true }]],
    ends: onboarded(true, '3 applications granted'),
    calls: ['registerEmployee', ...times(2, 'createAccount'), ...times(3, 'grantAccess'), 'sendWelcome', 'sendSurvey'],
  },
  refused: {
    workflow: 'Onboarding',
    input: employee('Zoé Example'),
    events: [['ContractSigned', { signed: false }]],
    ends: onboarded(false, 'Contract refused'),
    calls: ['registerEmployee', 'deleteEmployeeRecord'],
  },
  thrown: {
    workflow: 'Syncing',
    ends: {
      error: {
        message: '{"sku":"A-1"}',
        cause: { name: 'LedgerError', cause: { errors: [{ code: 'ECONNREFUSED', fields: { port: 1 } }] } },
      },
    },
    calls: ['readRow', 'pull'],
  },
  unsigned: {
    workflow: 'Onboarding',
    input: employee('Zoé Example'),
    ends: onboarded(false, 'Contract not signed within 7 days'),
    calls: ['registerEmployee', 'deleteEmployeeRecord'],
  },
  accountless: {
    workflow: 'Onboarding',
    input: employee('Unlucky'),
    events: [['ContractSigned', { signed: true }]],
    ends: onboarded(false, 'Account could not be created'),
    calls: ['registerEmployee', ...times(3, 'createAccount'), 'deleteEmployeeRecord'],
  },
  approved: {
    workflow: 'Approval',
    input: request,
    events: [['ApprovalReceived', { approved: true }]],
    ends: { output: 'approved' },
    calls: ['notifyApprover', 'processApproval'],
  },
  escalated: {
    workflow: 'Approval',
    input: request,
    ends: { output: 'escalated' },
    calls: ['notifyApprover', 'escalateRequest'],
  },
  race: { workflow: 'Race', ends: { output: 'quick' }, calls: ['note'] },
  children: {
    workflow: 'Shipment',
    input: ['pen', 'ink', 'pen'],
    ends: { output: ['packed pen', 'no ink', 'InstanceExists'] },
    calls: times(2, 'packItem'),
  },
  retriedChild: { workflow: 'Persistent', ends: { output: 'OutOfStock' }, calls: times(2, 'packItem') },
  cancelled: {
    workflow: 'Trip',
    async act(client, id) {
      await reachesStage(client.Hotel.get(`${id}-hotel`), 'Unconfirmed');
      await client.Trip.get(id).cancel('Plans changed');
    },
    ends: { status: 'Cancelled', error: { name: 'Cancelled', message: 'Plans changed' } },
    calls: ['note', 'unbook', 'note', 'note', 'unbook'],
  },
  unknownEffect: {
    workflow: 'Unanswered',
    input: 'reported',
    events: [['GiveUp', undefined]],
    ends: { status: 'Failed', error: { name: 'CompensationFailed' } },
    calls: ['note', 'hang', 'unbook'],
  },
  coveredEffect: {
    workflow: 'Unanswered',
    input: 'covered',
    events: [['GiveUp', undefined]],
    ends: { output: null },
    calls: ['note', 'hang', 'unbook'],
  },
  continued: {
    workflow: 'Counter',
    input: { total: 0 },
    events: [
      ['Add', 1, { eventId: 'first' }],
      ['Add', 2],
    ],
    async act(client, id) {
      const counter = client.Counter.get(id);
      await eventually(async () => (await counter.describe()).input).toEqual({ total: 3 });
      await counter.raise('Add', 1, { eventId: 'first' });
      for (const amount of [4, 8, 0]) await counter.raise('Add', amount);
    },
    ends: { output: 15 },
    calls: times(4, 'tick'),
  },
  relay: {
    workflow: 'Relay',
    act: async (client, id) => {
      await client.Relay.get(id).result();
      await client.Gate.get(`${id}-gate`).result();
    },
    ends: { output: ['attached at once', 'InstanceNotFound'] },
    calls: times(2, 'note'),
  },
  failed: {
    workflow: 'Packing',
    input: 'ink',
    ends: {
      status: 'Failed',
      error: { name: 'OutOfStock', message: 'None left', step: 'packItem', data: { item: 'ink' } },
    },
    calls: ['packItem'],
  },
  builtIns: {
    workflow: 'BuiltIns',
    input: { site: 'https://example.com/a', day: '2030-03-01' },
    async act(client, id) {
      await eventually(async () => (await client.BuiltIns.get(id).describe()).state?.large.length).toEqual(5000);
    },
    ends: { output: ['2030-03-31T22:00:00.000Z', 36, true, [[2], [0, 1]], true] },
    calls: ['echo'],
  },
  zero: { workflow: 'Echo', input: 0, ends: { output: 0 }, calls: ['echo'] },
  awkward: { workflow: 'Echo', input: awkward, ends: { output: awkward }, calls: ['echo'] },
  names: {
    workflow: 'constructor',
    events: [['constructor', 'hello']],
    ends: { output: 'said hello' },
    calls: ['toString'],
  },
};

/** Starts every scenario, then calls `work`, and gives how each ended. */
export async function playScenarios(client, work: () => Promise<void>) {
  for (const [id, { workflow, input, events = [] }] of Object.entries(scenarios)) {
    const handle = await client[workflow].start(input, { id });
    for (const event of events) await handle.raise(...event);
  }
  const endings = Object.entries(scenarios).map(async ([id, { workflow, act }]) => {
    await act?.(client, id);
    const ending = await client[workflow]
      .get(id)
      .result()
      .then(
        (output) => ({ output }),
        ({ status, error, message }) => ({ status, error: error ?? message }),
      );
    return [id, ending] as const;
  });
  const [ended] = await Promise.all([Promise.all(endings), work()]);
  return Object.fromEntries(ended);
}

/** The calls of a scenario's instance and then of its children, each in order but for those that run side by side. */
export function callsOf(id: string, calls: readonly Call[]) {
  const own = calls.filter(({ instanceId }) => instanceId === id || instanceId.startsWith(`${id}-`));
  const granted = own.filter(({ activity }) => activity === 'grantAccess');
  granted.sort((one, other) => JSON.stringify(one.input).localeCompare(JSON.stringify(other.input)));
  return own
    .map((call) => (call.activity === 'grantAccess' ? (granted.shift() as Call) : call))
    .sort((one, other) => one.instanceId.localeCompare(other.instanceId))
    .map(({ idempotencyKey, ...call }) => call);
}
