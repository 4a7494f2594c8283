import type { FrozenError } from '../../../runtime/data/frozen-text.js';
import { outputFormat } from '../../../runtime/data/output-format.js';
import { freezeError } from '../../compat/freeze.js';
import { callsOf } from '../../compat/uses.js';
import { keyedEventsOf } from '../../model/keyed.js';
import type {
  ActivityDeclaration,
  ErrorDeclaration,
  EventDeclaration,
  QueueUse,
  Workflow,
} from '../../model/project.js';
import type { Type } from '../../model/type.js';
import type { Value } from '../../model/value.js';
import { expressionsIn } from '../../model/walk.js';
import type { Environment } from '../expressions/environment.js';
import { traitsOf } from '../expressions/traits.js';
import { asArrowBody, retryCode, slotCode } from '../expressions/value-code.js';
import { usageOfValues } from '../flow/usage.js';
import type { GeneratedFile } from '../origin.js';
import { type Doc, group, indent, join, line, list, object, paragraphs, tallObject } from '../printer/doc.js';
import { jsDoc, key, properties, property, stringLiteral, textBlock } from '../printer/literals.js';
import type { Export, Module } from '../printer/module.js';
import type { SourceOutput } from '../source-output.js';
import { render } from '../templates.js';
import { DataTypes } from '../types/data-types.js';
import { ValidatorsFile } from '../types/validators-file.js';
import type { Declared, DeclaredWorkflow, Unit } from '../unit.js';
import type { Versions } from '../versions.js';
import { workflowTypesCode } from './client-types.js';
import { httpCode } from './http-activity.js';
import { searchCode } from './search-code.js';

/** For values outside a workflow's steps, which have at most `input`, `env` and `secret` in scope. */
export function environmentOf(module: Module, { types }: Unit, values: readonly Value[]): Environment {
  const { readsInherited } = traitsOf(values.flatMap(expressionsIn));
  return { module, types, needsBareObjects: readsInherited, codeOf: (name) => (name === 'input' ? name : undefined) };
}

/** The declarations and the validators of each of `outputs`. `bySource` has the workflows that each lists. */
export function declarationsFiles(
  unit: Unit,
  outputs: readonly SourceOutput[],
  bySource: ReadonlyMap<SourceOutput, readonly Versions[]>,
  validatorCode: Map<string, string>,
): GeneratedFile[] {
  const shared = new Map<string, { owner: SourceOutput; constant: Export; validator: Export }>();
  const writers = new Map(
    outputs.map((output) => {
      const foreign = (name: string) => (shared.get(name)?.owner === output ? undefined : shared.get(name));
      const validators = new ValidatorsFile(
        output.pathOf('validators'),
        unit.types.table,
        (name) => foreign(name)?.validator,
        validatorCode,
      );
      const dataTypes = new DataTypes(output.declarations, unit.types, validators, (name) => foreign(name)?.constant);
      return [output, { validators, dataTypes }];
    }),
  );
  for (const { name } of unit.isFrozen ? [] : unit.namespace.types) {
    const owner = unit.outputOf(name);
    const writer = writers.get(owner);
    if (!writer) continue;
    const type: Type = { kind: 'reference', name: name.value, span: name.span };
    const constant = writer.dataTypes.share(type);
    shared.set(name.value, { owner, constant, validator: writer.validators.validatorOf(type, name.value) });
  }

  return [...writers].flatMap(([output, { validators, dataTypes }]) => {
    const { declarations: module, source } = output;
    const declarations = new DeclarationWriter(unit, output, dataTypes).all();
    const workflows = bySource.get(output);
    const forClients = workflows ? [contractsCode(module, workflows), workflowTypesCode(module, workflows)] : [];
    const file = renderDeclarations(output, [...dataTypes.declarations(), ...declarations, ...forClients]);
    const body = validators.body();
    return body ? [file, render('validators', validators.module, { source, body })] : [file];
  });
}

/** The same file with only the types and the author's values, which the type checker reads several times faster. */
export function declarationsOutline(unit: Unit, output: SourceOutput): GeneratedFile {
  return renderDeclarations(output, new DeclarationWriter(unit, output).all());
}

function renderDeclarations({ declarations: module, source }: SourceOutput, body: readonly Doc[]): GeneratedFile {
  const requireFormat = module.helper('requireFormat');
  return render('declarations', module, {
    source,
    requireFormat,
    format: String(outputFormat),
    body: paragraphs(body),
  });
}

function contractsCode(module: Module, workflows: readonly Versions[]): Doc {
  const contracts = workflows.map((versions) =>
    list(
      versions.map(({ unit, workflow }) => {
        const { signature } = unit.workflow(workflow.name.value);
        return module.use({ ...signature, alias: `${signature.name}V${workflow.version}` });
      }),
    ),
  );
  const head = `export const contracts: readonly ${module.helperType('Contract')}[] = `;
  return [jsDoc('Every version of each workflow, the newest first.'), head, list(contracts), ';'];
}

function typesCode(types: NonNullable<FrozenError['types']>): Doc {
  return list(types.map(([name, text]) => ['[', stringLiteral(name), ', ', textBlock(text), ']']));
}

/** Those that hold the author's values, whose types must be checked. */
const fieldsWithValues = ['retry', 'attemptTimeout', 'silenceTimeout', 'queue', 'http', 'instanceId', 'search'];

class DeclarationWriter {
  private readonly module: Module;

  /** With no `dataTypes`, it writes the outline. */
  constructor(
    private readonly unit: Unit,
    private readonly output: SourceOutput,
    private readonly dataTypes?: DataTypes,
  ) {
    this.module = output.declarations;
  }

  all(): Doc[] {
    const { errors, activities, workflows } = this.unit.declaredIn(this.output);
    return [
      ...errors.map((error) => this.error(error)),
      ...this.allErrors(errors),
      ...activities.map((activity) => this.activity(activity)),
      ...workflows.flatMap((workflow) => this.workflow(workflow)),
    ];
  }

  private error({ declaration: { name, data }, symbol }: Declared<ErrorDeclaration>): Doc {
    const fields = { name: stringLiteral(name.value), data: this.dataType(data, `${name.value}Data`) };
    return this.constant(symbol, 'ErrorDeclaration', [fields.name, this.type(data, 'null')], fields);
  }

  private allErrors(errors: readonly Declared<ErrorDeclaration>[]): Doc[] {
    const { module, unit } = this;
    const members = errors.map(({ declaration: { name, data } }) => [
      `${module.helperType('ErrorRecord')}<${stringLiteral(name.value)}, `,
      this.type(data, 'null'),
      '>',
    ]);
    const items = errors.map(({ declaration, symbol }) => {
      if (unit.isFrozen) return symbol.name;
      const { text, types } = freezeError(declaration, unit.declarations);
      return tallObject([
        `...${symbol.name}`,
        ...properties({ text: textBlock(text), types: types && typesCode(types) }),
      ]);
    });
    const declaration = module.helperType('ErrorDeclaration');
    const item = unit.isFrozen ? declaration : `(${declaration} & ${module.helperType('FrozenError')})`;
    const head = `const errors: readonly ${item}[]`;
    return [
      this.dataTypes ? [`export ${head} = `, list(items), ';'] : `export declare ${head};`,
      ['export type Errors = ', members.length > 0 ? group(indent(join([line, '| '], members))) : 'never', ';'],
    ];
  }

  private activity({ declaration, symbol }: Declared<ActivityDeclaration>): Doc {
    const { name, input, output, retry, attemptTimeout, silenceTimeout, progress, queue, http } = declaration;
    const environment = environmentOf(this.module, this.unit, []);
    const code = this.constant(symbol, 'ActivityDeclaration', [this.type(input, 'null'), this.type(output, 'void')], {
      name: stringLiteral(name.value),
      input: this.dataType(input, `${name.value}Input`),
      output: this.dataType(output, `${name.value}Output`),
      retry: retry && retryCode(retry, environment),
      attemptTimeout: attemptTimeout && slotCode(attemptTimeout, environment, 'the attemptTimeout'),
      silenceTimeout: silenceTimeout && slotCode(silenceTimeout, environment, 'the silenceTimeout'),
      progress: this.dataType(progress, `${name.value}Progress`),
      queue: queue && this.queue(queue),
      transactional: declaration.transactional && 'true',
      http: http && httpCode(http, (values) => environmentOf(this.module, this.unit, values)),
    });
    return [jsDoc(declaration.description), code];
  }

  private workflow({ workflow, signature, events, stateTypes }: DeclaredWorkflow): Doc[] {
    const { name, version, input, output, instanceId, queue, state } = workflow;
    const { fingerprint, namespace } = this.unit;
    const keyed = keyedEventsOf(workflow);
    const eventCodes = [...events.values()].map((event) =>
      event.declaration.reply ? this.request(event) : this.event(event, keyed.includes(event.declaration)),
    );
    const signatureCode = this.constant(signature, 'Signature', [this.type(input, 'null'), this.type(output, 'void')], {
      name: stringLiteral(name.value),
      version: String(version),
      fingerprint: fingerprint && workflow === namespace.workflows[0] ? stringLiteral(fingerprint) : undefined,
      input: this.dataType(input, `${name.value}Input`),
      output: this.dataType(output, `${name.value}Output`),
      events: list([...events.values()].map(({ symbol }) => symbol.name)),
      calls: this.calls(workflow),
      instanceId: instanceId && this.fromInput(instanceId, 'the instanceId'),
      search: workflow.search && this.search(workflow),
      queue: queue && this.queue(queue),
    });
    const fields = state.map((field) => [
      key(field.name.value),
      ': ',
      this.dataType(field.type, field.name.value) ?? 'undefined as never',
    ]);
    return [
      ...eventCodes,
      signatureCode,
      ...(stateTypes ? [[`export const ${stateTypes.name} = `, object(fields), ';']] : []),
    ];
  }

  /** Only the outputs, so that a client's bundle gets no activity's URL or headers. */
  private calls(workflow: Workflow): Doc | undefined {
    const calls = [...callsOf({ workflow, declarations: this.unit.declarations })].map(([id, { name, output }]) =>
      property(id, object(properties({ output: this.dataType(output, `${name.value}Output`) }))),
    );
    return calls.length > 0 ? object(calls) : undefined;
  }

  private event({ declaration: { name, payload }, symbol }: Declared<EventDeclaration>, isKeyed: boolean): Doc {
    const fields = {
      name: stringLiteral(name.value),
      payload: this.dataType(payload, `${name.value}Payload`),
      isKeyed: isKeyed ? 'true' : undefined,
    };
    return this.constant(symbol, 'EventDeclaration', [fields.name, this.type(payload, 'null')], fields);
  }

  private request({ declaration: { name, payload, reply }, symbol }: Declared<EventDeclaration>): Doc {
    const fields = {
      name: stringLiteral(name.value),
      payload: this.dataType(payload, `${name.value}Input`),
      reply: object(properties({ output: this.dataType(reply?.output, `${name.value}Output`) })),
    };
    const types = [fields.name, this.type(payload, 'null'), this.type(reply?.output, 'void')];
    return this.constant(symbol, 'RequestDeclaration', types, fields);
  }

  private queue({ name, key, priority }: QueueUse): Doc {
    return object(
      properties({
        name: stringLiteral(name.value),
        key: key && this.fromInput(key, "the queue's key"),
        priority: priority && this.fromInput(priority, "the queue's priority"),
        isFrozen: this.unit.isFrozen && 'true',
      }),
    );
  }

  private search(workflow: Workflow): Doc | undefined {
    const { module, unit } = this;
    const environment = environmentOf(module, unit, workflow.search?.map(({ value }) => value) ?? []);
    const { state } = unit.workflow(workflow.name.value);
    return searchCode(workflow, unit, environment, [this.type(workflow.input, 'null'), this.type(state, 'null')]);
  }

  private fromInput(value: Value, subject: string): Doc {
    const code = slotCode(value, environmentOf(this.module, this.unit, [value]), subject);
    return [usageOfValues(value).reads.has('input') ? '(input) => ' : '() => ', asArrowBody(value, code)];
  }

  private constant(symbol: Export, type: string, typeArguments: Doc[], fields: Record<string, Doc | undefined>): Doc {
    const annotation = [this.module.helperType(type), '<', join(', ', typeArguments), '>'];
    const holdsValues = fieldsWithValues.some((name) => fields[name]);
    if (!this.dataTypes && !holdsValues) return [`export declare const ${symbol.name}: `, annotation, ';'];
    return [`export const ${symbol.name}: `, annotation, ' = ', object(properties(fields)), ';'];
  }

  private type(type: Type | undefined, absent: string): Doc {
    return type ? this.unit.types.code(type, this.module) : absent;
  }

  private dataType(type: Type | undefined, wish: string): string | undefined {
    return type && this.dataTypes?.of(type, wish);
  }
}
