/** An activity leaves one slot free for this many that it has, so that calls which hang cannot stop all others. */
const slotsPerSpare = 9;

/** What one activity has, and what this batch has given it. */
interface Use {
  slots: number;
  given: number;
  prefetched: number;
}

/** The slots that one batch may give out. */
export class Capacity {
  private readonly uses = new Map<string, Use>();

  constructor(
    public free: number,
    /** How many slots each activity has. */
    private readonly used: ReadonlyMap<string, number>,
    /** False where there is no other activity to leave slots for. */
    private readonly keepsSpare: boolean,
    private readonly prefetchLimits: ReadonlyMap<string, number> | undefined,
  ) {}

  get isUnused(): boolean {
    for (const [activity, count] of this.used) if ((this.uses.get(activity)?.slots ?? count) > 0) return false;
    return true;
  }

  /** How many slots it has given to each activity that has prefetched more. */
  get shared(): Map<string, number> {
    const shared = new Map<string, number>();
    for (const [activity, { given, prefetched }] of this.uses) if (prefetched > 0) shared.set(activity, given);
    return shared;
  }

  roomFor(activity: string): number {
    const { free } = this;
    if (!this.keepsSpare || free <= 0) return Math.max(free, 0);
    const { slots } = this.useOf(activity);
    return Math.max(Math.floor((slotsPerSpare * free - slots) / (slotsPerSpare + 1)), slots === 0 ? 1 : 0);
  }

  /** Gives how many tasks it may lease. */
  take(activity: string, wanted: number): number {
    const use = this.useOf(activity);
    const count = Math.min(wanted, this.roomFor(activity));
    this.free -= count;
    use.slots += count;
    use.given += count;
    if (count === wanted || use.given === 0) return count;
    const prefetched = Math.min(wanted - count, (this.prefetchLimits?.get(activity) ?? 0) - use.prefetched);
    use.prefetched += prefetched;
    return count + prefetched;
  }

  giveBack(activity: string): void {
    this.free++;
    this.useOf(activity).slots--;
  }

  private useOf(activity: string): Use {
    let use = this.uses.get(activity);
    if (!use) {
      use = { slots: this.used.get(activity) ?? 0, given: 0, prefetched: 0 };
      this.uses.set(activity, use);
    }
    return use;
  }
}
