import type { YAMLError } from 'yaml';
import { type Problem, problem } from '../../diagnostics/catalogue.js';
import { tooDeep } from './limits.js';

/** The YAML library's error, in the author's terms where its cause is known. */
export function wordSyntaxError(file: string, text: string, error: YAMLError): Problem {
  // An error about a line's start may point at the white space and comments before it.
  const gap = /(?:\s|(?<=\s)#[^\n]*)*/y;
  gap.lastIndex = error.pos[0];
  const next = error.pos[0] + (gap.exec(text)?.[0].length ?? 0);
  const start = next < text.length ? next : error.pos[0];
  const span = { file, start, end: Math.max(start + 1, error.pos[1]) };
  const before = text.slice(text.lastIndexOf('\n', start - 1) + 1, start);

  if (error.code === 'RESOURCE_EXHAUSTION') {
    return problem('file-limit', span, { limit: tooDeep });
  }
  if (error.code === 'TAB_AS_INDENT' || /^ *\t/.test(before)) {
    return problem('yaml-indentation', span, { character: 'a tab' });
  }
  if (error.code === 'BAD_DQ_ESCAPE') {
    return problem('yaml-syntax', span, {
      message: `${text.slice(start, start + 2)} is not an escape that YAML knows`,
      help: 'inside double quotes write \\\\ for a backslash, or use single quotes',
    });
  }
  if (error.message.startsWith('Implicit map keys need') && !text.startsWith('- ', start)) {
    return problem('yaml-syntax', span, {
      message: 'this line is not "key: value"',
      help: 'a key is followed by ":" and a space',
    });
  }
  if (error.code === 'BAD_INDENT' || before.trim() === '') return problem('yaml-indentation', span, {});
  return problem('yaml-syntax', span, {
    message: `this is not valid YAML: ${error.message.replace(/^\w(?=[a-z])/, (first) => first.toLowerCase())}`,
    help: 'text that holds characters such as : # { } [ ] needs quotes',
  });
}
