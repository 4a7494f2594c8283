/** An activity leaves one slot free for this many that it has, so that calls which hang cannot stop all others. */
const slotsPerSpare = 9;

/** The slots that one batch may give out. */
export class Capacity {
  /** By activity, how many it has given, without the spare ones. */
  private readonly given = new Map<string, number>();
  /** The same for each activity that has also got spare ones. See `Prefetch`. */
  readonly limits = new Map<string, number>();

  constructor(
    public free: number,
    /** How many slots each activity has. */
    private readonly used: Map<string, number>,
    /** False where there is no other activity to leave slots for. */
    private readonly keepsSpare: boolean,
  ) {}

  get isUnused(): boolean {
    for (const count of this.used.values()) if (count > 0) return false;
    return true;
  }

  roomFor(activity: string): number {
    const { free } = this;
    if (!this.keepsSpare || free <= 0) return Math.max(free, 0);
    const used = this.used.get(activity) ?? 0;
    return Math.max(Math.floor((slotsPerSpare * free - used) / (slotsPerSpare + 1)), used === 0 ? 1 : 0);
  }

  /** Gives how many it got. */
  take(activity: string, wanted: number): number {
    const count = Math.min(wanted, this.roomFor(activity));
    if (count > 0) {
      this.add(activity, count);
      this.given.set(activity, (this.given.get(activity) ?? 0) + count);
    }
    return count;
  }

  /** After every `take`. */
  takeSpare(activity: string, wanted: number): number {
    const given = this.given.get(activity);
    const count = Math.min(wanted, this.free);
    if (given === undefined || count <= 0) return 0;
    this.add(activity, count);
    this.limits.set(activity, given);
    return count;
  }

  giveBack(activity: string): void {
    this.add(activity, -1);
  }

  private add(activity: string, count: number): void {
    this.free -= count;
    this.used.set(activity, (this.used.get(activity) ?? 0) + count);
  }
}
