import { foldEventName } from '../../runtime/data/declarations.js';
import { quote } from '../../runtime/data/words.js';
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
    ...was.events.map((event) => eventChange(takes, event, is)),
  ].filter((change) => change !== undefined);
}

/** How `workflow` now differs in an event that it had. */
export function eventChange(types: TypeComparison, before: EventDeclaration, workflow: Workflow): Change | undefined {
  const subject = `event ${quote(before.name.value)}`;
  const after = eventOf(workflow, before.name.value);
  if (!after) return { text: `${subject} was removed`, span: workflow.name.span, remedy: 'keep' };
  return types.change(`the payload of ${subject}`, before.payload, after.payload, after.name.span);
}

export function eventOf(workflow: Workflow, name: string): EventDeclaration | undefined {
  return workflow.events.find((event) => foldEventName(event.name.value) === foldEventName(name));
}
