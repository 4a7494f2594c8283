import type { VNode } from 'preact';
import { formatDistance, formatTime } from '../format.js';

export function Time({ at, relative }: { at: string; relative?: boolean }): VNode {
  return (
    <time dateTime={at} title={at}>
      {relative ? formatDistance(at) : formatTime(at)}
    </time>
  );
}
