import { ts } from 'ts-morph';
import { suggestsText } from '../../runtime/data/digits.js';
import type { Findings } from './findings.js';
import { isAny, isString, isUnknown, membersOf } from './types.js';

/** Refuses `01067` wherever text could stand as well as a number, so that its type cannot tell which was meant. */
export function checkSpelling(findings: Findings): void {
  for (const { node, value, yaml } of findings.map.numbers()) {
    if (!suggestsText(yaml) || findings.isBlamed(node) || findings.map.around(node, 'echo')) continue;
    const type = ts.isCaseClause(node.parent)
      ? findings.typeOf(node.parent.parent.parent.expression)
      : findings.checker.getContextualType(node as ts.Expression);
    const takesText = !type || membersOf(type).some((member) => isString(member) || isUnknown(member) || isAny(member));
    if (takesText) findings.report('lost-spelling', node, { text: yaml, value });
  }
}
