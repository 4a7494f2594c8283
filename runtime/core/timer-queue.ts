export interface DueTimer {
  readonly key: string;
  readonly until: number;
}

export interface QueuedTimer extends DueTimer {
  readonly order: number;
  cancelled: boolean;
}

/** A run's timers as a binary heap: by due time, then in the order in which they were set. */
export class TimerQueue {
  private readonly heap: QueuedTimer[] = [];
  private added = 0;

  add(key: string, until: number): QueuedTimer {
    const timer = { key, until, order: this.added++, cancelled: false };
    let index = this.heap.length;
    while (index > 0) {
      const parentIndex = (index - 1) >> 1;
      const parent = this.heap[parentIndex];
      if (!parent || !precedes(timer, parent)) break;
      this.heap[index] = parent;
      index = parentIndex;
    }
    this.heap[index] = timer;
    return timer;
  }

  next(): DueTimer | undefined {
    while (this.heap[0]?.cancelled) this.dropFirst();
    return this.heap[0];
  }

  private dropFirst(): void {
    const moved = this.heap.pop();
    if (!moved || this.heap.length === 0) return;
    let index = 0;
    for (;;) {
      const left = this.heap[2 * index + 1];
      const right = this.heap[2 * index + 2];
      const child = left && right && precedes(right, left) ? right : left;
      if (!child || !precedes(child, moved)) break;
      this.heap[index] = child;
      index = 2 * index + (child === left ? 1 : 2);
    }
    this.heap[index] = moved;
  }
}

function precedes(one: QueuedTimer, other: QueuedTimer): boolean {
  return one.until === other.until ? one.order < other.order : one.until < other.until;
}
