import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside any component, and draws again those that use it. */
export class Signal<Value> {
  private readonly listeners = new Set<(value: Value) => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }

  subscribe(listener: (value: Value) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useSignal<Value>(signal: Signal<Value>): Value {
  const [, setValue] = useState(signal.value);
  useLayoutEffect(() => signal.subscribe(setValue), [signal]);
  return signal.value;
}
