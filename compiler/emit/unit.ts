import { foldEventName } from '../../runtime/data/declarations.js';
import type { ActivityDeclaration, ErrorDeclaration, EventDeclaration, Namespace, Workflow } from '../model/project.js';
import type { Type } from '../model/type.js';
import { globalNames } from './expressions/environment.js';
import { type Export, Module } from './printer/module.js';
import { capitalized } from './printer/names.js';
import { TypeTable } from './types/table.js';
import { TypesFile } from './types/types-file.js';
import { ValidatorsFile } from './types/validators-file.js';

export interface Declared<Declaration> {
  readonly declaration: Declaration;
  readonly symbol: Export;
}

export interface DeclaredWorkflow {
  readonly workflow: Workflow;
  readonly signature: Export;
  /** By their folded names. */
  readonly events: ReadonlyMap<string, Declared<EventDeclaration>>;
  /** All of `state` as one object, if it has any. */
  readonly state: Type | undefined;
  /** The constant with the run-time type of each field of `state`. */
  readonly stateTypes: Export | undefined;
}

/** One namespace, with the names that its types, validators and declarations have in generated code. */
export class Unit {
  readonly types: TypesFile;
  readonly validators: ValidatorsFile;
  /** The file of declarations. */
  readonly module: Module;
  readonly activities = new Map<string, Declared<ActivityDeclaration>>();
  readonly errors = new Map<string, Declared<ErrorDeclaration>>();
  readonly workflows = new Map<string, DeclaredWorkflow>();
  /** The list of the declared errors, and their union as a `catch` sees it, if there are any. */
  readonly errorList: Export | undefined;
  readonly errorType: Export | undefined;

  /** `prefix` begins the names of its files, and `source` is the one file that it comes from, if it is frozen. */
  constructor(
    readonly namespace: Namespace,
    prefix = '',
    readonly source?: string,
    /** That of its workflow, if it is recovered and no other definition takes its runs on. */
    readonly fingerprint?: string,
  ) {
    const table = new TypeTable(namespace.types);
    this.types = new TypesFile(`${prefix}types.ts`, table);
    this.validators = new ValidatorsFile(`${prefix}validators.ts`, table);
    this.module = new Module(`${prefix}declarations.ts`, [...globalNames, 'contracts']);

    for (const declaration of namespace.activities) {
      const name = declaration.name.value;
      this.activities.set(name, { declaration, symbol: this.declare(name, `${name}Activity`) });
      this.types.hoist(declaration.input, `the input of ${name}`, `${capitalized(name)}Input`);
      this.types.hoist(declaration.output, `the output of ${name}`, `${capitalized(name)}Output`);
    }
    for (const declaration of namespace.errors) {
      const name = declaration.name.value;
      this.errors.set(name, { declaration, symbol: this.declare(name, `${name}Error`) });
      this.types.hoist(declaration.data, `the data of ${name}`, `${capitalized(name)}Data`);
    }
    for (const workflow of namespace.workflows) this.workflows.set(workflow.name.value, this.declareWorkflow(workflow));
    if (this.errors.size > 0) {
      this.errorList = this.declare('declaredErrors');
      this.errorType = { ...this.declare('DeclaredErrors'), isType: true };
    }
  }

  activity(name: string): Declared<ActivityDeclaration> {
    return found(this.activities.get(name), name);
  }

  workflow(name: string): DeclaredWorkflow {
    return found(this.workflows.get(name), name);
  }

  event(workflow: string, name: string): Declared<EventDeclaration> {
    return found(this.workflow(workflow).events.get(foldEventName(name)), name);
  }

  private declareWorkflow(workflow: Workflow): DeclaredWorkflow {
    const name = workflow.name.value;
    const fields = workflow.state.map(({ name, type }) => ({ name, type, optional: false }));
    const state: Type | undefined =
      fields.length > 0 ? { kind: 'object', fields, span: workflow.name.span } : undefined;
    this.types.hoist(workflow.input, `the input of ${name}`, `${capitalized(name)}Input`);
    this.types.hoist(workflow.output, `the output of ${name}`, `${capitalized(name)}Output`);
    this.types.hoist(state, 'state', `${capitalized(name)}State`);
    const events = workflow.events.map((declaration) => {
      const event = declaration.name.value;
      this.types.hoist(
        declaration.payload,
        event,
        `${capitalized(event)}Payload`,
        `${name}${capitalized(event)}Payload`,
      );
      return [
        foldEventName(event),
        { declaration, symbol: this.declare(event, `${name}${capitalized(event)}Event`) },
      ] as const;
    });
    const stateTypes = state && this.declare(`${name}StateTypes`);
    return { workflow, signature: this.declare(`${name}Signature`), events: new Map(events), state, stateTypes };
  }

  private declare(name: string, alias = `${name}_`): Export {
    return { ...this.module.declare(name, alias), alias };
  }
}

function found<T>(declared: T | undefined, name: string): T {
  if (declared === undefined) throw new Error(`${name} is not declared, though the checks passed it`);
  return declared;
}
