/** The names that a block has bound, for the steps after it if an error or a timeout cuts it short. */
export class SoFar {
  private readonly readers = new Map<string, () => unknown>();

  /** Takes a function, since the block may go on to `set` the name. */
  note(name: string, read: () => unknown): void {
    this.readers.set(name, read);
  }

  drop(name: string): void {
    this.readers.delete(name);
  }

  /** `whole` is what the block gave for the name if it ran to its end, and so tells the type. */
  read<T>(name: string, whole: T): T | undefined {
    return whole ?? (this.readers.get(name)?.() as T | undefined);
  }
}
