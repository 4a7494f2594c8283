import { ts } from 'ts-morph';
import type { MockScope, Reply, ScenarioAnswer } from '../../runtime/testing/scenario/case.js';
import type { Expression, Value } from '../model/value.js';
import { expressionsIn } from '../model/walk.js';
import { parseFragment } from '../parse/typescript.js';
import { parseText, parseValue } from '../parse/value.js';
import { fieldOf, type YamlNode } from '../parse/yaml/node.js';
import type { Reader } from './reader.js';

type Evaluator = (scope: MockScope) => unknown;

export function readMocks(node: YamlNode | undefined, reader: Reader): [string, ScenarioAnswer[]][] {
  return (node?.kind === 'map' ? node.entries : []).map(({ key, value }) => {
    const activity = reader.declared('activity', key);
    const answers = value.kind === 'list' ? value.items : [value];
    for (const answer of reader.lacksProgress(activity) ? answers : []) {
      const help = 'give the activity a type for its reports, as in "progress: { page: integer }"';
      reader.forbid(answer, ['reports', 'whenProgress'], `in a mock of ${activity}, which has no "progress"`, help);
    }
    return [activity, answers.map((answer) => readAnswer(answer, reader))];
  });
}

function readAnswer(node: YamlNode, reader: Reader): ScenarioAnswer {
  if (fieldOf(node, 'throws')) reader.forbid(node, ['returns'], 'beside "throws"', 'an answer does one or the other');
  else reader.forbid(node, ['message', 'code', 'data'], 'without "throws"', 'name the error, as in "throws: Error"');

  const parts = (['takes', 'reports', 'returns', 'throws', 'message', 'code', 'data'] as const).flatMap((key) => {
    const part = fieldOf(node, key);
    const parse = key === 'takes' || key === 'throws' || key === 'message' ? parseText : parseValue;
    return part ? [[key, parse(part, reader)] as const] : [];
  });
  const evaluators = parts.map(([key, value]) => [key, evaluatorOf(value, reader)] as const);
  const reply = (scope: MockScope): Reply => Object.fromEntries(evaluators.map(([key, get]) => [key, get(scope)]));
  const isComputed = parts.some(([, value]) => expressionsIn(value).length > 0);
  return {
    place: reader.placeOf(node.span),
    when: reader.json(node, 'when'),
    whenProgress: reader.json(node, 'whenProgress'),
    times: reader.json(node, 'times') as number | undefined,
    reply: isComputed ? reply : reply({}),
  };
}

function evaluatorOf(value: Value, reader: Reader): Evaluator {
  switch (value.kind) {
    case 'literal':
      return () => value.value;
    case 'expression':
      return compileExpression(value, reader);
    case 'list': {
      const items = value.items.map((item) => evaluatorOf(item, reader));
      return (scope) => items.map((item) => item(scope));
    }
    case 'map': {
      const entries = value.entries.map(({ key, value: item }) => [key.value, evaluatorOf(item, reader)] as const);
      return (scope) => Object.fromEntries(entries.map(([key, item]) => [key, item(scope)]));
    }
    case 'template': {
      const parts = value.parts.map((part) => (typeof part === 'string' ? () => part : templatePart(part, reader)));
      return (scope) => parts.map((part) => part(scope)).join('');
    }
  }
}

/** Mocks are not type-checked, and a misspelt field must not pass as the text "undefined". */
function templatePart(expression: Expression, reader: Reader): Evaluator {
  const evaluate = compileExpression(expression, reader);
  return (scope) => {
    const value = evaluate(scope);
    if (value !== undefined && typeof value !== 'object') return value;
    throw new TypeError(`${expression.code} is ${JSON.stringify(value)}, which cannot stand in a text`);
  };
}

function compileExpression({ code, span }: Expression, reader: Reader): Evaluator {
  const { fault } = parseFragment('(', code, ')');
  if (fault) {
    reader.report('mock-expression', span, { reason: fault.message });
    return () => undefined;
  }
  const body = ts.transpile(`return (${code});`, { target: ts.ScriptTarget.ES2023 });
  return (scope) => new Function(...Object.keys(scope), body)(...Object.values(scope));
}
