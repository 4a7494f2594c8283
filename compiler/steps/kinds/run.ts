import { properties } from '../../emit/printer/literals.js';
import type { Token } from '../../model/source.js';
import type { Type } from '../../model/type.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { invocationCode } from '../invocation.js';
import { working } from '../modifiers.js';

export interface Run {
  readonly kind: 'run';
  readonly workflow: Token;
  readonly with?: Value;
  readonly instanceId?: Value;
  readonly detach: boolean;
}

export const runStep: StepDefinition<Run> = {
  kind: 'run',
  parse: {
    description: 'Runs a child workflow and gives its output.',
    fields: {
      workflow: field.name('run'),
      with: field.optional(field.value('with'), 'For `run`, the input of the child.'),
      instanceId: field.optional(
        field.instanceId('instanceId'),
        "The child's id. By default, the child's own `instanceId`, or one derived from the step.",
      ),
      detach: {
        ...field.flag('detach', "Gives the child's id at once, and lets it go."),
        isReadable: (node) => node.kind !== 'invalid',
      },
    },
    modifiers: ['as', ...working],
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: ({ detach }) => (detach ? undefined : 'result') },
  references: ({ workflow, detach, instanceId }) => ({
    workflow: { name: workflow, starts: true, awaitsOutput: !detach, child: { instanceId } },
  }),
  check(step, checker) {
    const child = checker.workflowNamed(step.workflow);
    if (!child) return checker.standIn(step.with, step.instanceId);
    checker.fills('with', child.input, 'input', step.workflow);
    return step.detach || checker.gives(child.output, step.workflow);
  },
  compare: {
    editable: { instanceId: { fingerprint: 'value', isCatchable: false, identifies: true } },
    result: ({ workflow, detach }) => (detach ? [] : [{ of: 'workflow', name: workflow }]),
  },
  emit: {
    takesOptions: true,
    features: ({ detach }) => (detach ? ['run', 'detach'] : ['run']),
    write(step, writer) {
      const { workflow, signature } = writer.unit.workflow(step.workflow.value);
      const id: Type = { kind: 'primitive', name: 'string', span: step.span };
      const output = step.detach ? id : workflow.output;
      const method = writer.method(step.detach ? 'detach' : 'child');
      const input = step.with && writer.value(step.with, `the input of ${step.workflow.value}`, workflow.input);
      const options = properties({
        instanceId: step.instanceId && writer.editableText(step.instanceId, 'the instanceId'),
        ignoresOutput: !step.detach && !step.as && output && 'true',
        retry: writer.retryOption(),
        compensate: writer.compensateOption(output),
      });
      writer.perform(invocationCode(method, writer.use(signature), input, options), output);
    },
  },
  draw: {
    look: { caption: 'Run child', icon: 'child', family: 'work', shape: 'card' },
    texts: ({ workflow, detach }) => ({ label: workflow.value, detail: detach ? 'detached' : undefined }),
  },
};
