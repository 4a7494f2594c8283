import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { instanceActions as calls } from '../../runtime/client/engine.js';
import { allows, changes, nextStatus } from '../../runtime/client/transitions.js';
import { statuses } from '../../runtime/data/status.js';

const manual = readFileSync(new URL('../../docs/api.md', import.meta.url), 'utf8');
const refusals = { ended: 'InstanceFinished', '–': 'InvalidStatus' };

const cellsOf = (row) => row.match(/[^|]+/g).map((cell) => cell.replaceAll('`', '').trim());

/** The manual's table of statuses, as `[status, call, the next status or the error]`. */
function documented() {
  const [header, , ...rows] = /^\| Status \|.*(\n\|.*)+/m.exec(manual)[0].split('\n').map(cellsOf);
  return rows.flatMap(([names, ...cells]) =>
    names
      .split(', ')
      .flatMap((status) => cells.map((cell, column) => [status, header[column + 1], refusals[cell] ?? cell])),
  );
}

function outcomeOf(status, cause, hasBegun = status !== 'Pending') {
  try {
    return nextStatus({ id: 'a', status, hasBegun }, cause);
  } catch (error) {
    return error.name;
  }
}

it('gives for each status and call what the manual says', () => {
  const wording = (status, call) => {
    const outcome = outcomeOf(status, call);
    if (outcome !== status) return outcome;
    return { purge: 'deleted', restart: 'replaced' }[call] ?? 'stays';
  };
  const actual = statuses.flatMap((status) => calls.map((call) => [status, call, wording(status, call)]));
  expect(actual.sort()).toEqual(documented().sort());
});

it('says beforehand whether a call is refused, and whether it changes the status', () => {
  for (const [status, call, cell] of documented()) {
    const expected = [!['InstanceFinished', 'InvalidStatus'].includes(cell), statuses.includes(cell)];
    expect([allows(status, call), changes(status, call)], `${call} when ${status}`).toEqual(expected);
  }
});

it('makes a suspended instance that has had no turn Pending again', () => {
  expect(['resume', 'cancel'].map((call) => outcomeOf('Suspended', call, false))).toEqual(['Pending', 'Pending']);
});

it('lets nothing start while an instance is suspended, or after its end', () => {
  for (const cause of ['turn', 'stall', 'Completed', 'Failed'] as const) {
    expect(statuses.filter((status) => allows(status, cause))).toEqual(['Pending', 'Running', 'Held', 'Stalled']);
  }
  expect(['turn', 'stall'].map((cause) => outcomeOf('Stalled', cause))).toEqual(['Running', 'Stalled']);
});

it('lets a cancel end a suspended instance that has taken no step', () => {
  expect(outcomeOf('Suspended', 'Cancelled', false)).toBe('Cancelled');
});
