/**
 * The examples' activities. Maps in memory stand for the systems that real ones would call.
 *
 * An activity may run more than once, so each of these is safe to repeat.
 */
import { type Activities, CardDeclined, OutOfStock, SoldOut, Unreadable } from '../generated/activities.js';

/** From an employee's id to the call that made the record. */
const employees = new Map<string, string>();

const onboarding = {
  async registerEmployee({ employeeId }, { idempotencyKey }) {
    if (!employees.has(employeeId)) employees.set(employeeId, idempotencyKey);
    // A repeat of the call that made the record must not take that record for someone else's.
    return employees.get(employeeId) === idempotencyKey;
  },
  async deleteEmployeeRecord(employeeId) {
    employees.delete(employeeId);
  },
  async createAccount({ fullName, startDate }, { log }) {
    log.info(`Made an account for ${fullName}, active from ${startDate}`);
  },
  async grantAccess({ employeeId, application }) {
    return `${application}-${employeeId}`;
  },
  async sendWelcome({ employeeId, accessIds }, { log }) {
    log.info(`Welcomed ${employeeId}, who can use ${accessIds.join(', ')}`);
  },
  async sendSurvey(employeeId, { log }) {
    log.info(`Asked ${employeeId} how the first month went`);
  },
} satisfies Partial<Activities>;

const approvals = {
  async notifyApprover({ approver, summary }, { instanceId, log }) {
    log.info(`Asked ${approver} to approve "${summary}" by raising ApprovalReceived on ${instanceId}`);
  },
  async processApproval({ requestId }, { log }) {
    log.info(`Carried out request ${requestId}`);
  },
  async processRejection({ requestId }, { log }) {
    log.info(`Closed request ${requestId} as rejected`);
  },
  async escalateRequest({ requestId, approver }, { log }) {
    log.warn(`Escalated request ${requestId}, which ${approver} has not answered`);
  },
  async askToVote({ voter, title }, { log }) {
    log.info(`Asked ${voter} to vote on "${title}"`);
  },
  async remind(voters, { log }) {
    log.info(`Reminded ${voters.join(', ')}`);
  },
} satisfies Partial<Activities>;

const bookings = new Set<string>();

function book(reference: string): string {
  bookings.add(reference);
  return reference;
}

function cancelBooking(reference: string): void {
  bookings.delete(reference);
}

const trips = {
  bookCar: ({ tripId }) => book(`car-${tripId}`),
  bookHotel: ({ tripId }) => book(`hotel-${tripId}`),
  bookFlight({ tripId, destination }) {
    if (destination === 'Atlantis') throw new SoldOut({ supplier: 'airline' }, `No flight goes to ${destination}`);
    return book(`flight-${tripId}`);
  },
  cancelCar: cancelBooking,
  cancelHotel: cancelBooking,
  cancelFlight: cancelBooking,
} satisfies Partial<Activities>;

const stockOfEachItem = 100;
const cardLimitCents = 500_000;
const charges = new Map<string, number>();

const orders = {
  async reserveStock({ orderId, lines }) {
    const short = lines.find(({ quantity }) => quantity > stockOfEachItem);
    if (short) throw new OutOfStock({ sku: short.sku, available: stockOfEachItem });
    return book(`reservation-${orderId}`);
  },
  releaseStock: cancelBooking,
  async chargeCard({ orderId, cents }) {
    if (cents > cardLimitCents) throw new CardDeclined({ reason: 'over the limit' });
    charges.set(orderId, cents);
  },
  async voidCharge(orderId) {
    charges.delete(orderId);
  },
  bookShipment: ({ orderId }) => book(`parcel-${orderId}`),
} satisfies Partial<Activities>;

const prices = new Map([
  ['mug', 1200],
  ['teapot', 4500],
]);

const carts = {
  async priceItem({ sku, quantity }) {
    const unitCents = prices.get(sku);
    if (unitCents === undefined) throw new OutOfStock({ sku, available: 0 });
    if (quantity > stockOfEachItem) throw new OutOfStock({ sku, available: stockOfEachItem });
    return unitCents;
  },
} satisfies Partial<Activities>;

const payments = {
  async openPayment({ orderId, cents }, { log }) {
    const reference = book(`ref-${orderId}`);
    log.info(`Asked for ${cents} cents. The provider's webhook is to publish Paid for the key ${reference}`);
    return reference;
  },
  voidPayment: cancelBooking,
  async sendReceipt({ orderId, transactionId }, { log }) {
    log.info(`Sent the receipt for ${orderId}, which was paid by ${transactionId}`);
  },
} satisfies Partial<Activities>;

const payouts = {
  debitWallet: (_, { idempotencyKey }) => book(`entry-${idempotencyKey}`),
  reverseDebit: cancelBooking,
  findBankAccount: (sellerId) => `account-${sellerId}`,
  wireMoney({ account }, { idempotencyKey }) {
    if (account === 'account-unreachable') throw new Error('The bank does not answer');
    return book(`transfer-${idempotencyKey}`);
  },
} satisfies Partial<Activities>;

const subscriptions = {
  async charge({ customerId, month }, { log }) {
    log.info(`Charged ${customerId} for month ${month}`);
  },
  async closeAccount(customerId, { log }) {
    log.info(`Closed the account of ${customerId}`);
  },
} satisfies Partial<Activities>;

const videos = {
  async listVideos(libraryId) {
    return ['intro', 'damaged', 'outro'].map((title) => `${libraryId}-${title}`);
  },
  async transcode({ videoId }) {
    if (videoId.endsWith('-damaged')) throw new Unreadable();
    return `${videoId}.mp4`;
  },
  async cleanUp(videoId, { log }) {
    log.info(`Removed the working files of ${videoId}`);
  },
} satisfies Partial<Activities>;

export default {
  ...onboarding,
  ...approvals,
  ...trips,
  ...orders,
  ...carts,
  ...payments,
  ...payouts,
  ...subscriptions,
  ...videos,
} satisfies Activities;
