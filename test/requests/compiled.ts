import { expect } from 'vitest';
import { checkProject } from '../../compiler/check/index.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { emit } from '../../compiler/emit/emit.js';
import { nodeModuleForm } from '../../compiler/emit/module-form.js';
import { parseProject } from '../../compiler/parse/index.js';
import { requestFlowsOf } from '../../compiler/requests/flow.js';
import { resolveLimits } from '../../runtime/data/limits.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { loader } from '../edits/build.js';
import { sourcesOf } from '../support/build.js';

/** The workflow `W`, and the flow of its request. The code is emitted even where the build would refuse a path. */
export function compiled(text) {
  const { project, problems } = checkProject(parseProject(sourcesOf({ 'w.yaml': text })));
  const codes = problems.filter(({ severity }) => severity === 'error').map(({ code }) => code);
  expect(
    codes.filter((code) => !/^(missing|needless)-reply$/.test(code)),
    text,
  ).toEqual([]);
  const workflow = project.current.workflows.find(({ name }) => name.value === 'W');
  const [flow] = requestFlowsOf({ workflow, declarations: declarationsOf(project.current) }).values();
  const files = emit(project, 'definitions', new Map()).files();
  const { program } = loader(new Map(files.map((file) => [file.path, file.textIn(nodeModuleForm)])))('program.ts');
  return { workflow, flow, code: program.workflows.find(({ signature }) => signature.name === 'W') };
}

/** Starts a run, and gives its growing history, and a way to give it an input, which gives the new events. */
export function started(code, runId = 'run', options = {}) {
  const execution = new Execution(code, resolveLimits({ loopIterations: 100 }), options);
  const history = [];
  const apply = (input) => {
    const { events } = execution.apply(input, { seq: history.length + 1, at: history.length });
    history.push(...events);
    return events;
  };
  apply({ type: 'WorkflowStarted', workflow: 'W', version: 1, instanceId: 'w', runId, input: null });
  return { history, apply };
}
