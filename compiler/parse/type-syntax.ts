import { ts } from 'ts-morph';
import type { Report } from '../diagnostics/catalogue.js';
import { invalidType } from '../model/invalid.js';
import type { Span } from '../model/source.js';
import { type Field, type Primitive, primitives, type Type } from '../model/type.js';
import { parseFragment } from './typescript.js';
import { isExactNumber } from './value.js';
import { tokenOf, type YamlScalar } from './yaml/node.js';
import { offsetsOf } from './yaml/offsets.js';

export const identifier = /^[\p{ID_Start}$_][\p{ID_Continue}$\u200C\u200D]*$/u;

export function isPrimitive(name: string): name is Primitive {
  return (primitives as readonly string[]).includes(name);
}

const optionalHelp = 'the "?" of an optional field follows its name: "note?: string"';

/** A type written as a string, in TypeScript's syntax. */
export function parseTypeSyntax(scalar: YamlScalar, report: Report): Type {
  const { text } = scalar;
  if (identifier.test(text)) return named(text, tokenOf(scalar).span);

  const fragment = parseFragment('type T = ', text, '');
  if (fragment.fault || !ts.isTypeAliasDeclaration(fragment.statement)) {
    report('type-syntax', scalar.span, { text: text.trim() });
    return invalidType(scalar.span);
  }

  const offsets = offsetsOf(scalar);
  const spanOf = (node: ts.Node): Span => ({
    file: scalar.span.file,
    start: offsets[node.getStart() - fragment.shift] ?? scalar.span.start,
    end: offsets[node.end - fragment.shift] ?? scalar.span.end,
  });
  const refuse = (node: ts.Node, help?: string): Type => {
    report('type-syntax', spanOf(node), { text: node.getText(), help });
    return invalidType(spanOf(node));
  };

  const convert = (node: ts.TypeNode): Type => {
    const span = spanOf(node);
    if (ts.isParenthesizedTypeNode(node)) return convert(node.type);
    if (ts.isArrayTypeNode(node)) return { kind: 'array', item: convert(node.elementType), span };
    if (ts.isTypeOperatorNode(node) && node.operator === ts.SyntaxKind.ReadonlyKeyword && ts.isArrayTypeNode(node.type))
      return { kind: 'array', item: convert(node.type.elementType), isReadonly: true, span };
    if (ts.isUnionTypeNode(node)) return { kind: 'union', members: node.types.map(convert), span };
    if (ts.isTypeLiteralNode(node)) return object(node);
    if (ts.isTypeReferenceNode(node) && node.typeArguments) return generic(node, node.typeArguments);
    if (identifier.test(node.getText())) return named(node.getText(), span);
    if (ts.isJSDocNullableType(node)) return refuse(node, optionalHelp);
    if (!ts.isLiteralTypeNode(node)) return refuse(node);
    if (ts.isStringLiteralLike(node.literal)) return { kind: 'literal', value: node.literal.text, span };
    const value = Number(node.getText().replace(/[_\s]/g, ''));
    if (isExactNumber(value, node.getText())) return { kind: 'literal', value, span };
    report('inexact-number', span, { text: node.getText() });
    return invalidType(span);
  };

  const generic = (node: ts.TypeReferenceNode, [first, second, third]: readonly ts.TypeNode[]): Type => {
    const [name, span] = [node.typeName.getText(), spanOf(node)];
    if (name === 'Array' && first && !second) return { kind: 'array', item: convert(first), span };
    if (name === 'Record' && first && second && !third) {
      return { kind: 'record', key: convert(first), value: convert(second), span };
    }
    const record = name === 'Partial' && first && !second && /^Record<\s*(?:string|number)\s*,/.test(first.getText());
    const inner = record ? convert(first) : undefined;
    if (inner?.kind === 'record') return { ...inner, isSparse: true, span };
    return refuse(node, 'a list is T[], and a map is Record<string, T>');
  };

  const object = (node: ts.TypeLiteralNode): Type => {
    const fields = new Map<string, Field>();
    for (const member of node.members) {
      const isField = ts.isPropertySignature(member) && member.type && !ts.isComputedPropertyName(member.name);
      if (!isField || fields.has(member.name.text))
        return refuse(node, 'an object has "name: type" once for each field');
      const name = { value: member.name.text, span: spanOf(member.name) };
      fields.set(name.value, { name, optional: member.questionToken !== undefined, type: convert(member.type) });
    }
    return { kind: 'object', fields: [...fields.values()], span: spanOf(node) };
  };

  return convert(fragment.statement.type);
}

function named(name: string, span: Span): Type {
  if (name === 'true' || name === 'false') return { kind: 'literal', value: name === 'true', span };
  return isPrimitive(name) ? { kind: 'primitive', name, span } : { kind: 'reference', name, span };
}
