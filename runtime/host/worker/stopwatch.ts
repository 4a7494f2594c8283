import type { Clock } from '../../activities/clock.js';

export class Stopwatch {
  private startedAt: number;

  constructor(private readonly clock: Clock) {
    this.startedAt = clock.now();
  }

  restart(): void {
    this.startedAt = this.clock.now();
  }

  hasPassed(millis: number): boolean {
    return this.clock.now() - this.startedAt > millis;
  }
}
