/** An open object has room for any field, so TypeScript takes a misspelt one for an extension. */
import { ts } from 'ts-morph';
import { closest } from '../../runtime/data/words.js';
import { unlistedKey } from '../emit/types/types-file.js';
import type { Findings } from './findings.js';
import { fieldOf, isAbsent, isObject, membersOf } from './types.js';

/** Call it last, since it rewords what TypeScript says of such a field. */
export function checkUnlistedFields(findings: Findings, source: ts.SourceFile): void {
  const visit = (node: ts.Node): void => {
    if (ts.isPropertyAccessExpression(node) && findings.map.isAuthors(node)) checkRead(findings, node);
    if (ts.isObjectLiteralExpression(node) && findings.map.around(node, 'value')) checkWritten(findings, node);
    ts.forEachChild(node, visit);
  };
  visit(source);
}

function checkRead(findings: Findings, node: ts.PropertyAccessExpression): void {
  const { checker, describe, map, problems } = findings;
  const field = node.name.text;
  const type = findings.typeOf(node.expression);
  const members = membersOf(type).filter((member) => !isAbsent(member));
  const lacks = (member: ts.Type): boolean =>
    takesUnlisted(checker, member) && !checker.getPropertyOfType(member, field);
  if (!members.some(lacks)) return;

  const span = map.spanOf(node);
  const misuse = problems.findIndex(
    ({ code, span: { file, start, end } }) =>
      code === 'unknown-value' && file === span.file && start === span.start && end === span.end,
  );
  if (misuse >= 0) problems.splice(misuse, 1);
  const text = findings.quoted(node.expression);
  const owner = describe.owner(type) ?? text;
  const known = namesIn(members);
  if (misuse >= 0 && known.includes(field)) {
    findings.report('uncertain-field', node.name, { owner: text, field, tag: undefined });
  } else if (misuse >= 0 || (!known.includes(field) && closest(field, known))) {
    findings.report('unknown-field', node.name, { owner, field, known });
  } else {
    findings.report('unlisted-field', node.name, { owner, field, meant: undefined });
  }
}

function checkWritten(findings: Findings, node: ts.ObjectLiteralExpression): void {
  const { checker, describe } = findings;
  const expected = checker.getContextualType(node);
  const members = expected ? membersOf(expected).filter(isObject) : [];
  if (!expected || !members.some((member) => takesUnlisted(checker, member)) || findings.isBlamed(node)) return;
  const given = findings.typeOf(node);
  const known = namesIn(members);
  const absent = known.filter((name) => !fieldOf(given, name));
  for (const { name } of node.properties) {
    if (!name || ts.isComputedPropertyName(name) || known.includes(name.text)) continue;
    const meant = closest(name.text, absent);
    const owner = describe.owner(expected) ?? 'the schema';
    if (meant) findings.report('unlisted-field', name, { owner, field: name.text, meant });
  }
}

function takesUnlisted(checker: ts.TypeChecker, type: ts.Type): boolean {
  const index = isObject(type) ? checker.getIndexInfoOfType(type, ts.IndexKind.String) : undefined;
  return index?.declaration?.parameters[0]?.name.getText() === unlistedKey;
}

function namesIn(members: readonly ts.Type[]): string[] {
  return [...new Set(members.filter(isObject).flatMap((member) => member.getProperties().map(({ name }) => name)))];
}
