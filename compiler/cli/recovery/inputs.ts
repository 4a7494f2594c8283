/** Which version of a workflow a new instance can begin on. */
import type { Json } from '../../../runtime/data/json.js';
import { TypeComparison } from '../../compat/compare-types.js';
import { type Definition, usedBy } from '../../compat/uses.js';
import { runtimeSchemaOf, validatorFor } from '../../emit/types/build-time-validator.js';
import { TypeTable } from '../../emit/types/table.js';
import type { Keywords } from '../../model/type.js';

const inputSchemas = new WeakMap<Definition, Keywords>();

export function acceptsInput(definition: Definition, input: Json): boolean {
  const { workflow, declarations } = definition;
  if (!workflow.input) return input === null;
  let schema = inputSchemas.get(definition);
  if (!schema) {
    schema = runtimeSchemaOf(workflow.input, new TypeTable([...declarations.types.values()]));
    inputSchemas.set(definition, schema);
  }
  try {
    return validatorFor(schema).validate(input);
  } catch (error) {
    // The project has not been checked, and a type may be defined as itself.
    if (error instanceof RangeError) return false;
    throw error;
  }
}

/** The other workflows that `parent` runs or sends to, as it knows them. */
export function childrenOf(parent: Definition): Definition[] {
  return usedBy(parent).workflows.map((workflow) => ({ workflow, declarations: parent.declarations }));
}

/** Whether `candidate` takes every input that `child`, which is one of `childrenOf`, does. */
export function canStandFor(candidate: Definition, child: Definition): boolean {
  const { input, name } = candidate.workflow;
  const types = new TypeComparison('takes', child.declarations, candidate.declarations);
  return types.change('the input', child.workflow.input, input, name.span) === undefined;
}
