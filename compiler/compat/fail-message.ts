import { ts } from 'ts-morph';
import { isCallOf, syntaxOf } from '../emit/expressions/syntax.js';
import { eventOf } from '../model/events.js';
import type { Step } from '../model/step.js';
import { isKeywords, type Type } from '../model/type.js';
import type { Value } from '../model/value.js';
import { stepsOf } from '../model/walk.js';
import type { Result } from '../steps/definition.js';
import { assignmentsBy, declarationsBy, iterationOf, kindOf } from '../steps/lookup.js';
import { membersOf } from './compare-types.js';
import { fieldNameOf, unwrapped } from './syntax.js';
import type { Definition } from './uses.js';

/** The fields that lead into a value. `undefined` is any field or item. */
type Path = readonly (string | undefined)[];

const choosingOperators = new Set(['??', '||', '&&']);
const itemMethods = new Set(['at', 'find', 'findLast']);
const textMethods = /^(join|concat|slice|substring|repeat|toFixed|toString|to\w+Case|(trim|pad|replace)\w*)$/;
/** Ends the descent where a variable is set to a part of itself. */
const longestPath = 8;

/** A `fail` takes either a text or an error to raise again. It errs towards the error. */
export function mayRaiseAgain(message: Value, definition: Definition): boolean {
  return new Origins(definition).ofValue(message, []);
}

/** Each method says whether the part at `path` may be an object, going by where the value comes from. */
class Origins {
  private readonly seen = new Set<string>();

  constructor(private readonly definition: Definition) {}

  ofValue(value: Value | undefined, path: Path): boolean {
    if (value?.kind === 'expression') return this.ofNode(syntaxOf(value).root, path);
    if (value?.kind !== 'list' && value?.kind !== 'map') return false;
    const [field, ...rest] = path;
    const parts =
      value.kind === 'list'
        ? value.items
        : value.entries.filter(({ key }) => key.value === (field ?? key.value)).map((entry) => entry.value);
    return path.length === 0 || parts.some((part) => this.ofValue(part, rest));
  }

  private ofNode(written: ts.Node, path: Path): boolean {
    const node = unwrapped(written);
    const either = (...nodes: ts.Node[]): boolean => nodes.some((one) => this.ofNode(one, path));
    if (ts.isStringLiteralLike(node) || ts.isTemplateExpression(node)) return false;
    if (ts.isIdentifier(node)) return this.ofName(node.text, path);
    if (ts.isConditionalExpression(node)) return either(node.whenTrue, node.whenFalse);
    if (ts.isBinaryExpression(node)) {
      return choosingOperators.has(node.operatorToken.getText()) && either(node.left, node.right);
    }
    if (ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node)) {
      return this.ofNode(node.expression, [fieldNameOf(node), ...path]);
    }
    if (ts.isArrayLiteralExpression(node)) {
      return path.length === 0 || node.elements.some((item) => this.ofNode(item, path.slice(1)));
    }
    return ts.isCallExpression(node) ? this.ofCall(node, path) : node.kind !== ts.SyntaxKind.NullKeyword;
  }

  private ofCall(call: ts.CallExpression, path: Path): boolean {
    const callee = call.expression;
    if (isCallOf(call, 'String', 'JSON.stringify')) return false;
    if (!ts.isPropertyAccessExpression(callee)) return true;
    if (itemMethods.has(callee.name.text)) return this.ofNode(callee.expression, [undefined, ...path]);
    return path.length > 0 || !textMethods.test(callee.name.text);
  }

  /** All the variables of one name count as one. */
  private ofName(name: string, path: Path): boolean {
    const key = JSON.stringify([name, ...path]);
    if (path.length > longestPath) return true;
    if (this.seen.has(key)) return false;
    this.seen.add(key);

    const { workflow } = this.definition;
    const [field, ...rest] = path;
    switch (name) {
      case 'input':
        return this.ofType(workflow.input, path);
      case 'event':
        // Under a `wait` for several events, it is `{ name, data }`.
        return workflow.events.some(({ payload }) => this.ofType(payload, path) || this.ofNamed(payload, path));
      case 'state':
        return !field || workflow.state.some((one) => one.name.value === field && this.ofType(one.type, rest));
      case 'error':
        return !field || (field === 'data' && this.ofErrorData(rest));
      default:
        return [...stepsOf(workflow)].some((step) => this.ofBinding(step, name, path));
    }
  }

  private ofErrorData(path: Path): boolean {
    const [field, ...rest] = path;
    // The data of `CompensationFailed` holds other errors.
    if (!field || (field === 'error' && this.ofName('error', rest))) return true;
    if (field === 'undos' && this.ofName('error', rest.slice(1))) return true;
    return [...this.definition.declarations.errors.values()].some(({ data }) => this.ofType(data, path));
  }

  private ofBinding(step: Step, name: string, path: Path): boolean {
    const entries = [...declarationsBy(step), ...assignmentsBy(step)];
    if (entries.some(({ key, value }) => key.value === name && this.ofValue(value, path))) return true;
    const iteration = iterationOf(step);
    if (iteration?.item.value === name && this.ofValue(iteration.list, [undefined, ...path])) return true;
    if (step.as?.value !== name) return false;
    const results = kindOf(step).compare.result?.(step);
    return results?.some((result) => this.ofResult(result, path)) ?? true;
  }

  private ofResult(result: Result, path: Path): boolean {
    const { workflow, declarations } = this.definition;
    switch (result.of) {
      case 'activity':
        return this.ofType(declarations.activities.get(result.name.value)?.output, path);
      case 'workflow':
        return this.ofType(declarations.workflows.get(result.name.value)?.output, path);
      case 'event': {
        const payload = eventOf(workflow, result.name.value)?.payload;
        return result.withName ? this.ofNamed(payload, path) : this.ofType(payload, path);
      }
      case 'request': {
        const other = declarations.workflows.get(result.workflow.value);
        return this.ofType(other && eventOf(other, result.name.value)?.reply?.output, path);
      }
      case 'list':
        return path.length === 0 || this.ofValue(result.item, path.slice(1));
    }
  }

  /** Of an event as `{ name, data }`. */
  private ofNamed(payload: Type | undefined, [field, ...rest]: Path): boolean {
    return (field ?? 'data') === 'data' && this.ofType(payload, rest);
  }

  private ofType(type: Type | undefined, path: Path): boolean {
    const [field, ...rest] = path;
    return (type ? membersOf(type, this.definition.declarations) : []).some((member) => {
      if (member.kind === 'primitive') return member.name === 'unknown';
      if (member.kind === 'jsonSchema') return ofSchema(member.schema, path);
      if (member.kind === 'array') return path.length === 0 || this.ofType(member.item, rest);
      if (member.kind === 'record') return path.length === 0 || this.ofType(member.value, rest);
      if (member.kind !== 'object') return false;
      const fields = member.fields.filter(({ name }) => name.value === (field ?? name.value));
      return path.length === 0 || fields.some((one) => this.ofType(one.type, rest));
    });
  }
}

function ofSchema(schema: unknown, [field, ...rest]: Path): boolean {
  if (!isKeywords(schema)) return true;
  if (schema.type && [schema.type].flat().every((name) => name === 'string' || name === 'null')) return false;
  return !field || !isKeywords(schema.properties) || ofSchema(schema.properties[field], rest);
}
