import type { Journal } from './journal.js';

/** Decides each `patched(name)` once for a run. */
export class Patches {
  private readonly decided = new Map<string, boolean>();
  private readonly unrecorded: string[] = [];

  constructor(
    private readonly journal: Journal,
    private readonly decideLive: (name: string) => boolean = () => true,
  ) {}

  /** History says that the run had passed this patch before it existed. */
  skip(name: string): void {
    this.decided.set(name, false);
  }

  /** The same, where the turns that showed it have been taken back. */
  keepSkipped(name: string): void {
    if (!this.decided.has(name)) this.unrecorded.push(name);
    this.skip(name);
  }

  get skipped(): string[] {
    return [...this.decided].flatMap(([name, applies]) => (applies ? [] : name));
  }

  applies(name: string): boolean {
    const known = this.decided.get(name);
    if (known !== undefined) return known;

    const { journal } = this;
    journal.leaveTrace();
    const applies = journal.replaying ? journal.peek(name)?.type === 'PatchApplied' : this.decideLive(name);
    this.decided.set(name, applies);
    if (applies) journal.decide({ type: 'PatchApplied', key: name });
    else this.unrecorded.push(name);
    return applies;
  }

  /** A past turn cannot be added to, so a patch found skipped on replay is noted in the next live one. */
  recordSkipped(): void {
    for (let name = this.unrecorded.shift(); name !== undefined; name = this.unrecorded.shift()) {
      this.journal.note({ type: 'PatchSkipped', key: name });
    }
  }
}
