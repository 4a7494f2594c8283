import { defaultLimits } from '../../runtime/data/limits.js';
import { Execution } from '../../runtime/workflow/execution.js';

export const workflowIn = ({ program }, name) => program.workflows.find(({ signature }) => signature.name === name);

/** An execution with the history that it has made. */
export function start(workflow, input = null, limits = defaultLimits) {
  const execution = new Execution(workflow, limits);
  const history = [];
  const give = (given, at = 0) => {
    const { events } = execution.apply(given, { seq: history.length + 1, at });
    for (const event of events) history.push(event);
  };
  const raise = (name, data, at = 0) => give({ type: 'EventRaised', name, data, raisedAt: at }, at);
  give({ type: 'WorkflowStarted', workflow: workflow.signature.name, version: 1, instanceId: 'i', runId: 'r', input });
  return { execution, history, give, raise };
}
