import type { Problem } from '../diagnostics/index.js';
import type { Output } from '../emit/emit.js';
import { unlistedKey } from '../emit/types/types-file.js';
import { Describer } from './describe.js';
import { Findings } from './findings.js';
import { type CheckedFile, checkFiles } from './program.js';
import { misfitCodes, reword } from './reword.js';
import { checkList, checkUse } from './roles.js';
import { SourceMap, type TextOf } from './source-map.js';
import { checkSpelling } from './spelling.js';
import { checkUnlistedFields } from './unlisted.js';

/** The type errors of the generated code, as mistakes in the definitions. `hasErrors` is what earlier passes found. */
export function typecheck(output: Output, hasErrors: boolean, textOf: TextOf): Problem[] {
  const problems: Problem[] = [];
  const doubtful: Problem[] = [];
  const hasOpenObjects = output.imported.some(({ text }) => text.includes(`[${unlistedKey}: string]`));
  for (const checked of checkFiles(output)) {
    const findings = examine(checked, new Describer(checked.checker, output.typeLabels), textOf, hasOpenObjects);
    const { isLenient } = checked.file;
    for (const problem of findings.problems) problems.push(isLenient ? { ...problem, severity: 'warning' } : problem);
    if (!isLenient) doubtful.push(...findings.doubtful.slice(0, 1));
  }
  return hasErrors || problems.some(({ severity }) => severity === 'error') ? problems : [...problems, ...doubtful];
}

function examine(
  { file, source, checker, diagnostics }: CheckedFile,
  describer: Describer,
  textOf: TextOf,
  hasOpenObjects: boolean,
): Findings {
  const map = new SourceMap(source, file.marks, textOf);
  const findings = new Findings(checker, map, describer);
  const uses = map.uses();
  for (const use of uses) if (use.role.kind === 'list') checkList(findings, use);
  for (const diagnostic of diagnostics) {
    const { start = 0, length = 0 } = diagnostic;
    const node = map.nodeAt(start, start + length);
    if (map.around(node, 'echo')) findings.doubt('type-error', node, { message: 'this value cannot be checked here' });
    else reword(findings, node, diagnostic);
  }
  const hasMisfit = diagnostics.some(({ code }) => misfitCodes.has(code));
  // The parts of a template come before the template, which is then not blamed as well.
  for (const use of uses.toReversed()) if (use.role.kind !== 'list') checkUse(findings, use, hasMisfit);
  checkSpelling(findings);
  if (hasOpenObjects) checkUnlistedFields(findings, source);
  return findings;
}
