/** How often each thing has happened. */
export class Tally extends Map<string, number> {
  add(what: string, times = 1): void {
    this.set(what, (this.get(what) ?? 0) + times);
  }

  addAll(other: Tally): void {
    for (const [what, times] of other) this.add(what, times);
  }
}
