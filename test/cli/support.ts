import { expect } from 'vitest';
import type { Finished } from '../support/cli.js';

/** One message and no stack trace, with nothing on stdout. */
export function expectRefusal({ code, stdout, stderr }: Finished, message: RegExp | string, exitCode = 1) {
  expect(stderr).toMatch(message);
  expect(stderr.match(/^error:/gm)).toHaveLength(1);
  expect(stderr).not.toMatch(/^\s+at .*:\d+|WFC_DEBUG/m);
  expect({ code, stdout }).toEqual({ code: exitCode, stdout: '' });
}

export const echo = `workflow: Echo
input: { text: string }
output: string
activities:
  shout: { input: string, output: string }
steps:
  - call: shout
    with: \${ input.text }
    as: loud
  - return: \${ loud }
`;

export const ask = `workflow: Ask
input: { topic: string }
output: string
instanceId: ask-\${ input.topic }
events:
  Answer: { text: string }
steps:
  - stage: Asking about \${ input.topic }
    wait: Answer
    as: answer
  - if: \${ answer.text === 'no' }
    fail: The answer was no
  - return: \${ answer.text }
`;

export const shout = 'export default { shout: (text: string) => text.toUpperCase() };\n';
