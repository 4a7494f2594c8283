import { declarationsOf } from '../compat/uses.js';
import { eventOf } from '../model/events.js';
import type { EventDeclaration, Namespace, Workflow } from '../model/project.js';
import { stepsOf } from '../model/walk.js';
import { type RequestFlow, requestFlowsOf } from '../requests/flow.js';
import { referencesOf } from '../steps/lookup.js';
import type { Tools } from './table.js';
import { errorOfAsk } from './vocabulary.js';

type Reporting = Pick<Tools, 'report' | 'notes'>;

/** It is not for frozen files, which must run as they did. The workflows of the `faulty` files are left out. */
export function checkRequests(namespace: Namespace, faulty: ReadonlySet<string>, tools: Reporting): void {
  const declarations = declarationsOf(namespace);
  for (const workflow of namespace.workflows.filter(({ name }) => !faulty.has(name.span.file))) {
    for (const [request, flow] of requestFlowsOf({ workflow, declarations })) checkFlow(request, flow, workflow, tools);
  }

  const own = declarations.errors.get(errorOfAsk);
  const steps = own ? namespace.workflows.flatMap((workflow) => [...stepsOf(workflow)]) : [];
  const ask = steps.find((step) => referencesOf(step).workflow?.awaitsReply);
  if (own && ask) {
    const help = `it is the built-in error of "ask", which is used at ${tools.notes.placeOf(ask.span)}; choose another name`;
    tools.report('invalid-name', own.name.span, { what: 'an error', name: errorOfAsk, help });
  }
}

function checkFlow(
  request: EventDeclaration,
  flow: RequestFlow,
  workflow: Workflow,
  { report, notes }: Reporting,
): void {
  const name = request.name.value;
  const handler = workflow.handlers.find(({ event }) => eventOf(workflow, event.value) === request);
  for (const [taking, { last, next, loop }] of flow.unanswered) {
    report('missing-reply', taking.span, {
      name,
      isHandled: handler !== undefined,
      last: last && notes.placeOf(last.span),
      loop: loop && notes.placeOf(loop.span),
      next: next && notes.placeOf(next.span),
    });
  }
  for (const [step, isSecond] of flow.needless) {
    const { span } = referencesOf(step).answers ?? step;
    report('needless-reply', span, { name, isSecond, isHandled: handler !== undefined });
  }
}
