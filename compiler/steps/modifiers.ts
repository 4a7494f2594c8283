// The sets of modifiers that the kinds choose from. Each holds the one before it.

export const undoable = ['compensate', 'compensateOn'];
export const fallible = ['catch', ...undoable];
export const waiting = [...fallible, 'timeout', 'deadline', 'onTimeout'];
export const working = [...waiting, 'retry'];
