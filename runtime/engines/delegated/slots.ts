/** Lets a fixed number of jobs run at a time, in the order in which they came. */
export class Slots {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  async use<Result>(job: () => Promise<Result>): Promise<Result> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((wake) => this.waiting.add(wake));
    try {
      return await job();
    } finally {
      this.release();
    }
  }

  private release(): void {
    const [wake] = this.waiting;
    if (wake) {
      this.waiting.delete(wake);
      wake();
    } else {
      this.free++;
    }
  }
}
