import { quote } from '../../runtime/data/words.js';
import type { Report } from '../diagnostics/catalogue.js';
import type { Namespace } from '../model/project.js';
import type { Branch } from '../model/step.js';
import { stepsOf } from '../model/walk.js';
import { kindOf } from '../steps/lookup.js';

/** The names that JavaScript would make something else of. It is not for frozen files, which must run as they did. */
export function checkSpecialNames({ activities, errors, workflows }: Namespace, report: Report): void {
  const help = 'JavaScript takes whatever has a function "then" for a promise; choose another name';
  for (const { name, http } of activities) {
    if (name.value === 'then' && !http) report('invalid-name', name.span, { what: 'an activity', name: 'then', help });
  }
  for (const { name } of errors) {
    if (name.value === 'then') report('invalid-name', name.span, { what: 'an error', name: 'then', help });
  }
  for (const step of workflows.flatMap((workflow) => [...stepsOf(workflow)])) {
    const { flow } = kindOf(step);
    if (flow.is === 'branches') checkOrder(flow.branches(step), report);
  }
}

/** Branches are the fields of an object, which lists those that are whole numbers first, from the lowest. */
function checkOrder(branches: readonly Branch[], report: Report): void {
  const started = Object.keys(Object.fromEntries(branches.map(({ name }) => [name.value, name])));
  const index = branches.findIndex(({ name }, at) => name.value !== started[at]);
  const early = branches.find(({ name }) => name.value === started[index])?.name;
  if (!early) return;
  report('invalid-name', early.span, {
    what: 'this branch',
    name: early.value,
    help: `as a number, it would start before ${quote(branches[index]?.name.value ?? '')}; move it up, or start it with a letter`,
  });
}
