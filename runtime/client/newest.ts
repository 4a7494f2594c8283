/** Passes values to one reader, and holds only the newest that it has not taken. */
export class Newest<Value extends object | string> {
  private value: Value | undefined;
  private ending: { readonly error?: unknown } | undefined;
  private wake: (() => void) | undefined;

  put(value: Value): void {
    if (this.ending) return;
    this.value = value;
    this.wake?.();
  }

  /** The reader gets the value that is held, and then the end or the error. */
  end(failure?: { readonly error: unknown }): void {
    this.ending ??= failure ?? {};
    this.wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Value> {
    while (this.value !== undefined || !this.ending) {
      const { value } = this;
      this.value = undefined;
      if (value !== undefined) yield value;
      else {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      }
    }
    if ('error' in this.ending) throw this.ending.error;
  }
}
