import type { Connection } from './connection.js';
import { type Availability, type Deadline, whileWaiting } from './deadline.js';
import { Silence } from './errors.js';

const idleLifetime = 60_000;

interface Waiter {
  resolve(connection: Connection): void;
  reject(error: unknown): void;
}

/** Unlike the pool of `pg`, it lets a caller stop waiting, while the connection that was begun for it goes on opening. */
export class Pool {
  private readonly idle: { connection: Connection; expiry: NodeJS.Timeout }[] = [];
  private readonly waiters = new Set<Waiter>();
  private opening = 0;
  private taken = 0;

  constructor(
    private readonly size: number,
    private readonly connect: () => Promise<Connection>,
    private readonly availability: Availability,
  ) {}

  get isInUse(): boolean {
    return this.taken > 0;
  }

  async take(deadline: Deadline): Promise<Connection> {
    for (let last = this.idle.pop(); last; last = this.idle.pop()) {
      const { connection, expiry } = last;
      clearTimeout(expiry);
      if (connection.isClosed) continue;
      this.taken++;
      return connection;
    }
    let timer: NodeJS.Timeout | undefined;
    let { answers } = this.availability;
    return new Promise<Connection>((resolve, reject) => {
      const waiter = { resolve, reject };
      this.waiters.add(waiter);
      timer = whileWaiting((millis) => {
        // It may be queued behind requests that honestly take long.
        if (this.taken === this.size && answers !== this.availability.answers) deadline.renew();
        answers = this.availability.answers;
        deadline.waited += millis;
        if (!deadline.hasPassed) return;
        this.waiters.delete(waiter);
        reject(new Silence());
      });
      this.grow();
    }).finally(() => clearInterval(timer));
  }

  give(connection: Connection): void {
    this.taken--;
    if (connection.isClosed) this.grow();
    else this.offer(connection);
  }

  private offer(connection: Connection): void {
    const waiter = this.nextWaiter();
    if (waiter) {
      this.taken++;
      waiter.resolve(connection);
    } else this.idle.push({ connection, expiry: setTimeout(() => connection.end(), idleLifetime).unref() });
  }

  private grow(): void {
    while (this.opening < this.waiters.size && this.opening + this.taken < this.size) {
      this.opening++;
      this.connect().then(
        (connection) => {
          this.opening--;
          this.offer(connection);
        },
        (error) => {
          this.opening--;
          this.nextWaiter()?.reject(error);
          this.grow();
        },
      );
    }
  }

  private nextWaiter(): Waiter | undefined {
    const [waiter] = this.waiters;
    if (waiter) this.waiters.delete(waiter);
    return waiter;
  }
}
