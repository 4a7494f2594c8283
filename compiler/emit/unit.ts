import { foldEventName } from '../../runtime/data/declarations.js';
import { type Declarations, declarationsOf } from '../compat/uses.js';
import type { ActivityDeclaration, ErrorDeclaration, EventDeclaration, Namespace, Workflow } from '../model/project.js';
import type { Span, Token } from '../model/source.js';
import type { Type } from '../model/type.js';
import type { Export } from './printer/module.js';
import { capitalized } from './printer/names.js';
import { SourceOutput } from './source-output.js';
import { TypeTable } from './types/table.js';
import { fieldsTestedIn } from './types/tested-members.js';
import { TypesFile } from './types/types-file.js';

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

/** What one file declares. */
interface Contents {
  readonly errors: Declared<ErrorDeclaration>[];
  readonly activities: Declared<ActivityDeclaration>[];
  readonly workflows: DeclaredWorkflow[];
}

/** The file that lists the errors of all current sources. */
export const errorsPath = 'sources/errors.ts';

/** One namespace, with the names that its types and declarations have in generated code. */
export class Unit {
  readonly types: TypesFile;
  readonly declarations: Declarations;
  /** One for each file that declares anything, in the order of their paths. */
  readonly outputs: readonly SourceOutput[];
  readonly isFrozen: boolean;
  readonly activities = new Map<string, Declared<ActivityDeclaration>>();
  readonly errors = new Map<string, Declared<ErrorDeclaration>>();
  readonly workflows = new Map<string, DeclaredWorkflow>();
  /** The list of the declared errors, and their union as a `catch` sees it. */
  readonly errorList: Export;
  readonly errorType: Export;
  private readonly byFile = new Map<string, SourceOutput>();
  private readonly contents = new Map<SourceOutput, Contents>();

  /** `place` makes the output for a file. A frozen namespace is one file, and is given its output. */
  constructor(
    readonly namespace: Namespace,
    place: SourceOutput | ((file: string) => SourceOutput),
    /** That of its workflow, if it is recovered and no other definition takes its runs on. */
    readonly fingerprint?: string,
  ) {
    const { types, errors, activities, workflows } = namespace;
    const files = new Set([types, errors, activities, workflows].flat().map(({ name }) => name.span.file));
    for (const file of [...files].sort()) this.byFile.set(file, place instanceof SourceOutput ? place : place(file));
    this.outputs = [...this.byFile.values()];
    this.isFrozen = place instanceof SourceOutput;
    this.declarations = declarationsOf(namespace);
    this.types = new TypesFile(new TypeTable(types), (written) => this.outputOf(written));

    for (const declaration of activities) {
      const name = declaration.name.value;
      const symbol = this.outputOf(declaration.name).declare(name, `${name}Activity`);
      this.activities.set(name, { declaration, symbol });
      this.types.hoist(declaration.input, `the input of ${name}`, `${capitalized(name)}Input`);
      this.types.hoist(declaration.output, `the output of ${name}`, `${capitalized(name)}Output`);
      this.types.hoist(declaration.progress, `the progress of ${name}`, `${capitalized(name)}Progress`);
    }
    for (const declaration of errors) {
      const name = declaration.name.value;
      this.errors.set(name, { declaration, symbol: this.outputOf(declaration.name).declare(name, `${name}Error`) });
      this.types.hoist(declaration.data, `the data of ${name}`, `${capitalized(name)}Data`);
    }
    for (const workflow of workflows) this.workflows.set(workflow.name.value, this.declareWorkflow(workflow));
    this.types.nameTheRest(fieldsTestedIn(workflows));

    const contentsOf = (name: Token): Contents => this.declaredIn(this.outputOf(name));
    for (const each of this.errors.values()) contentsOf(each.declaration.name).errors.push(each);
    for (const each of this.activities.values()) contentsOf(each.declaration.name).activities.push(each);
    for (const each of this.workflows.values()) contentsOf(each.workflow.name).workflows.push(each);

    const own = place instanceof SourceOutput ? place.declarations.path : undefined;
    this.errorList = { from: own ?? errorsPath, name: own ? 'errors' : 'declaredErrors' };
    this.errorType = { from: own ?? errorsPath, name: own ? 'Errors' : 'DeclaredErrors', isType: true };
  }

  /** The output of the file in which something is written. */
  outputOf({ span }: { readonly span: Span }): SourceOutput {
    return found(this.byFile.get(span.file), span.file);
  }

  declaredIn(output: SourceOutput): Contents {
    const contents = this.contents.get(output) ?? { errors: [], activities: [], workflows: [] };
    this.contents.set(output, contents);
    return contents;
  }

  activity(name: string): Declared<ActivityDeclaration> {
    return found(this.activities.get(name), name);
  }

  error(name: string): Declared<ErrorDeclaration> {
    return found(this.errors.get(name), name);
  }

  workflow(name: string): DeclaredWorkflow {
    return found(this.workflows.get(name), name);
  }

  event(workflow: string, name: string): Declared<EventDeclaration> {
    return found(this.workflow(workflow).events.get(foldEventName(name)), name);
  }

  private declareWorkflow(workflow: Workflow): DeclaredWorkflow {
    const name = workflow.name.value;
    const output = this.outputOf(workflow.name);
    const fields = workflow.state.map(({ name, type }) => ({ name, type, optional: false }));
    const state: Type | undefined =
      fields.length > 0 ? { kind: 'object', fields, span: workflow.name.span } : undefined;
    this.types.hoist(workflow.input, `the input of ${name}`, `${capitalized(name)}Input`);
    this.types.hoist(workflow.output, `the output of ${name}`, `${capitalized(name)}Output`);
    this.types.hoist(state, 'state', `${capitalized(name)}State`);
    const events = workflow.events.map((declaration) => {
      const event = declaration.name.value;
      const { payload, reply } = declaration;
      const hoist = (type: Type | undefined, label: string, suffix: string): void =>
        this.types.hoist(type, label, `${capitalized(event)}${suffix}`, `${name}${capitalized(event)}${suffix}`);
      if (reply) {
        hoist(payload, `the input of ${event}`, 'Input');
        hoist(reply.output, `the output of ${event}`, 'Output');
      } else {
        hoist(payload, event, 'Payload');
      }
      const symbol = output.declare(event, `${name}${capitalized(event)}${reply ? 'Request' : 'Event'}`);
      return [foldEventName(event), { declaration, symbol }] as const;
    });
    const stateTypes = state && output.declare(`${name}StateTypes`);
    return { workflow, signature: output.declare(`${name}Signature`), events: new Map(events), state, stateTypes };
  }
}

function found<T>(declared: T | undefined, name: string): T {
  if (declared === undefined) throw new Error(`${name} is not declared, though the checks passed it`);
  return declared;
}
