import { CronPattern } from 'croner';
import { Crontab } from '../../runtime/data/crontab.js';
import { quote } from '../../runtime/data/words.js';
import { invalidValue } from '../model/invalid.js';
import type { Schedule, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Checking } from './declarations.js';
import { isTimezone } from './literals.js';
import { Scope } from './scope.js';
import { checkValue } from './values.js';

const fields = [
  'a minute, which runs from 0 to 59',
  'an hour, which runs from 0 to 23',
  'a day of the month, which runs from 1 to 31',
  'a month, which runs from 1 to 12',
  'a day of the week, which runs from 0 to 7, or from SUN to SAT',
];

export function checkSchedule(schedule: Schedule, workflow: Workflow, checking: Checking): void {
  const { cron, timezone, input, span } = schedule;
  const name = workflow.name.value;
  checkCron(cron, checking);
  if (timezone) isTimezone(timezone.value, timezone.span, checking);
  checkValue(input, Scope.root(), checking);

  if (workflow.input && !input) {
    const wording = {
      message: `${name} takes an input, so its schedule needs "input"`,
      help: 'add the input of each instance',
    };
    if (!workflow.input.invalid)
      checking.report('missing-value', checking.notes.keyOf(workflow, 'schedule') ?? span, wording);
    checking.repairs.patch(schedule, { input: invalidValue(span) });
  } else if (input && !workflow.input) {
    const help = 'remove it, or declare the type of the workflow\'s "input"';
    checking.report('needless-value', input.span, { message: `${name} takes no "input"`, help });
    checking.repairs.remove(input);
  }
}

function checkCron({ value: pattern, span }: Token, { report }: Checking): void {
  const parts = [...pattern.matchAll(/\S+/g)];
  if (parts.length !== fields.length) {
    report('invalid-cron', span, { reason: `"cron" has five fields, but ${quote(pattern)} has ${parts.length}` });
    return;
  }
  // Each field is tried by itself, so that the one at fault can be named.
  const index = parts.findIndex(
    ([text], at) => !isPattern(fields.map((_, each) => (each === at ? text : '*')).join(' ')),
  );
  const wrong = parts[index];
  if (wrong) {
    const start = span.start + wrong.index;
    const isAsWritten = span.end - span.start === pattern.length;
    const reason = `in "cron", ${quote(wrong[0])} is not valid as ${fields[index]}`;
    report('invalid-cron', isAsWritten ? { ...span, start, end: start + wrong[0].length } : span, { reason });
  } else if (!isPattern(pattern) || new Crontab(pattern).nextAfter(0) === undefined) {
    report('invalid-cron', span, { reason: `the "cron" ${quote(pattern)} names a day that never comes` });
  }
}

function isPattern(pattern: string): boolean {
  try {
    new CronPattern(pattern.trim());
    return !pattern.includes(':');
  } catch {
    return false;
  }
}
