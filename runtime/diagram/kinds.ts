import type { AsideKind, DiagramEdge, NodeKind } from '../data/diagram.js';
import type { IconName } from './icons.js';
import { stepLooks } from './step-looks.js';

/** Kinds of one family share a colour. */
export type Family = 'work' | 'pause' | 'choice' | 'success' | 'failure' | 'undo' | 'plain';

export interface Look {
  readonly caption: string;
  readonly icon: IconName;
  readonly family: Family;
  readonly shape: 'card' | 'decision' | 'terminal' | 'frame' | 'dot';
}

export const looks: Readonly<Record<NodeKind, Look>> = {
  ...stepLooks,
  start: { caption: 'Start', icon: 'play', family: 'plain', shape: 'terminal' },
  end: { caption: 'End', icon: 'stop', family: 'success', shape: 'terminal' },
  join: { caption: '', icon: 'stop', family: 'plain', shape: 'dot' },
  branch: { caption: 'Branch', icon: 'down', family: 'plain', shape: 'frame' },
  undo: { caption: 'Undo', icon: 'undo', family: 'undo', shape: 'frame' },
  finally: { caption: 'Finally', icon: 'leave', family: 'plain', shape: 'frame' },
  handler: { caption: 'On each event', icon: 'letter', family: 'pause', shape: 'frame' },
};

export function isAside(kind: NodeKind | DiagramEdge['kind']): kind is AsideKind {
  return kind === 'undo' || kind === 'finally' || kind === 'handler';
}
