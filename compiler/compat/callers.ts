import { quote } from '../../runtime/data/words.js';
import { eventOf, nounOf } from '../model/events.js';
import { keyedEventsOf } from '../model/keyed.js';
import type { EventDeclaration, Workflow } from '../model/project.js';
import type { Change } from './change.js';
import { TypeComparison } from './compare-types.js';
import type { Definition } from './uses.js';

/** What would break code that was built against `before`: an input or event narrowed or gone, or an output widened. */
export function changesForCallers(before: Definition, after: Definition): Change[] {
  const takes = new TypeComparison('takes', before.declarations, after.declarations);
  const gives = new TypeComparison('gives', before.declarations, after.declarations);
  const [was, is] = [before.workflow, after.workflow];
  return [
    takes.inputChange('the input', was, is),
    gives.change('the output', was.output, is.output, is.name.span),
    ...was.events.flatMap((event) => [eventChange(takes, event, is), replyChange(gives, event, is)]),
    ...lostKeys(was, is),
  ].filter((change) => change !== undefined);
}

/** How `workflow` now differs in an event that it had, or in what a request takes. */
export function eventChange(types: TypeComparison, before: EventDeclaration, workflow: Workflow): Change | undefined {
  const subject = subjectOf(before);
  const after = eventOf(workflow, before.name.value);
  if (!after) return { text: `${subject} was removed`, span: workflow.name.span, remedy: 'keep' };
  const { span } = after.name;
  if (nounOf(before) !== nounOf(after)) {
    return { text: `${subject} is now ${after.reply ? 'a request' : 'an event'}`, span, remedy: 'keep' };
  }
  return types.change(`the ${before.reply ? 'input' : 'payload'} of ${subject}`, before.payload, after.payload, span);
}

/** How it differs in what a request gives, if that is still a request. */
export function replyChange(types: TypeComparison, before: EventDeclaration, workflow: Workflow): Change | undefined {
  const after = eventOf(workflow, before.name.value);
  if (!before.reply || !after?.reply) return undefined;
  return types.change(`the output of ${subjectOf(before)}`, before.reply.output, after.reply.output, after.name.span);
}

export function subjectOf(event: EventDeclaration): string {
  return `${nounOf(event)} ${quote(event.name.value)}`;
}

/** What is published would reach no new instance. */
function lostKeys(was: Workflow, is: Workflow): Change[] {
  const keyed = keyedEventsOf(is);
  return keyedEventsOf(was).flatMap((event): Change[] => {
    const after = eventOf(is, event.name.value);
    if (!after || after.reply || keyed.includes(after)) return [];
    return [{ text: `no wait takes ${subjectOf(event)} by key any more`, span: after.name.span, remedy: 'keep' }];
  });
}
