import type { AsideKind, DiagramEdge, NodeKind } from '../data/diagram.js';
import type { IconName } from './icons.js';

/** Kinds of one family share a colour. */
export type Family = 'work' | 'pause' | 'choice' | 'success' | 'failure' | 'undo' | 'plain';

export interface Look {
  readonly caption: string;
  readonly icon: IconName;
  readonly family: Family;
  readonly shape: 'card' | 'decision' | 'terminal' | 'frame' | 'dot';
}

export const looks: Readonly<Record<NodeKind, Look>> = {
  start: { caption: 'Start', icon: 'play', family: 'plain', shape: 'terminal' },
  end: { caption: 'End', icon: 'stop', family: 'success', shape: 'terminal' },
  join: { caption: '', icon: 'stop', family: 'plain', shape: 'dot' },
  call: { caption: 'Call', icon: 'bolt', family: 'work', shape: 'card' },
  run: { caption: 'Run child', icon: 'child', family: 'work', shape: 'card' },
  send: { caption: 'Send', icon: 'send', family: 'work', shape: 'card' },
  wait: { caption: 'Wait for', icon: 'letter', family: 'pause', shape: 'card' },
  waitUntil: { caption: 'Wait until', icon: 'hourglass', family: 'pause', shape: 'card' },
  sleep: { caption: 'Sleep', icon: 'clock', family: 'pause', shape: 'card' },
  sleepUntil: { caption: 'Sleep until', icon: 'clock', family: 'pause', shape: 'card' },
  discard: { caption: 'Discard', icon: 'cross', family: 'plain', shape: 'card' },
  let: { caption: 'Let', icon: 'equals', family: 'plain', shape: 'card' },
  set: { caption: 'Set', icon: 'equals', family: 'plain', shape: 'card' },
  log: { caption: 'Log', icon: 'lines', family: 'plain', shape: 'card' },
  stage: { caption: 'Stage', icon: 'flag', family: 'plain', shape: 'card' },
  if: { caption: 'If', icon: 'diamond', family: 'choice', shape: 'decision' },
  switch: { caption: 'Switch', icon: 'diamond', family: 'choice', shape: 'decision' },
  break: { caption: 'Break', icon: 'leave', family: 'choice', shape: 'terminal' },
  continue: { caption: 'Continue', icon: 'loop', family: 'choice', shape: 'terminal' },
  return: { caption: 'Return', icon: 'stop', family: 'success', shape: 'terminal' },
  continueAsNew: { caption: 'Continue as new', icon: 'loop', family: 'success', shape: 'terminal' },
  fail: { caption: 'Fail', icon: 'warning', family: 'failure', shape: 'terminal' },
  forEach: { caption: 'For each', icon: 'loop', family: 'choice', shape: 'frame' },
  while: { caption: 'While', icon: 'loop', family: 'choice', shape: 'frame' },
  parallel: { caption: 'Parallel: all branches', icon: 'lanes', family: 'choice', shape: 'frame' },
  race: { caption: 'Race: the first to end', icon: 'lanes', family: 'choice', shape: 'frame' },
  branch: { caption: 'Branch', icon: 'down', family: 'plain', shape: 'frame' },
  do: { caption: 'Block', icon: 'brackets', family: 'plain', shape: 'frame' },
  saga: { caption: 'Saga', icon: 'shield', family: 'plain', shape: 'frame' },
  undo: { caption: 'Undo', icon: 'undo', family: 'undo', shape: 'frame' },
  finally: { caption: 'Finally', icon: 'leave', family: 'plain', shape: 'frame' },
  handler: { caption: 'On each event', icon: 'letter', family: 'pause', shape: 'frame' },
};

export function isAside(kind: NodeKind | DiagramEdge['kind']): kind is AsideKind {
  return kind === 'undo' || kind === 'finally' || kind === 'handler';
}
