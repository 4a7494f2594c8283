interface Binding {
  readonly read: () => unknown;
  readonly isEarly: boolean;
}

/** The names that a block has bound, for the steps after it if an error or a timeout cuts it short. */
export class SoFar {
  private readonly bindings = new Map<string, Binding>();

  constructor(private readonly context: { readonly isFormat1: boolean }) {}

  /** Takes a function, since the block may go on to `set` the name. */
  note(name: string, read: () => unknown): void {
    this.bindings.set(name, { read, isEarly: false });
  }

  /** As `note`, where format 1 did not yet count the name as bound: before its step's `finally`, or as the block's last. */
  noteEarly(name: string, read: () => unknown): void {
    this.bindings.set(name, { read, isEarly: true });
  }

  drop(name: string): void {
    this.bindings.delete(name);
  }

  /** `whole` is what the block gave for the name if it ran to its end, and so tells the type. */
  read<T>(name: string, whole: T): T | undefined {
    const binding = this.bindings.get(name);
    if (binding?.isEarly && this.context.isFormat1) return whole ?? undefined;
    return whole ?? (binding?.read() as T | undefined);
  }
}
