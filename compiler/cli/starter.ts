/** The files of a new project. */

export const workflow = `workflow: Hello
description: Greets someone, and reminds them if they have not replied after a day.
input: { name: string }
output: string

events:
  Replied: { text: string }

# Each of these is a function in the activities file.
activities:
  greet:
    input: { name: string }
    output: string
    retry: { attempts: 3, delay: 5s }
  remind:
    input: { name: string }

steps:
  - call: greet
    with: \${ input }
    as: greeting

  - stage: Waiting for a reply
    wait: Replied
    as: reply
    timeout: 1d
    onTimeout:
      - call: remind
        with: \${ input }
      - return: \${ greeting } No reply came.

  - return: \${ greeting } The reply was "\${ reply.text }".
`;

export const scenarios = `test: Hello
input: { name: Ada }
mocks:
  greet:
    returns: Hello, \${ input.name }!

cases:
  - name: a reply comes in time
    script:
      - { at: 1h, expect: { status: Running, stage: Waiting for a reply } }
      - { at: 2h, raise: Replied, with: { text: Hi } }
    expect:
      output: Hello, Ada! The reply was "Hi".
      calls: [greet]

  - name: silence brings a reminder
    expect:
      output: Hello, Ada! No reply came.
      calls: [greet, remind]
      elapsed: 1d

  - name: a greeting that fails is tried again
    mocks:
      greet:
        - { throws: Error, message: busy, times: 1 }
        - returns: Hello!
    expect:
      status: Completed
      calls: [greet, greet, remind]
`;

export const activities = `
  async greet({ name }, context) {
    context.log.info(\`Greeting \${name}\`);
    return \`Hello, \${name}!\`;
  },

  async remind({ name }, context) {
    context.log.info(\`Reminding \${name}\`);
  },
`;

export const runArguments = ['run', 'Hello', '--input', '{"name":"Ada"}', '--skip-time'];

export const manifest = `{
  "private": true,
  "type": "module"
}
`;

export const gitignore = 'node_modules\ndist\n.wfc\n';

const compilerOptions = {
  target: 'es2023',
  module: 'nodenext',
  strict: true,
  skipLibCheck: true,
  outDir: 'dist',
  rootDir: '.',
};

export const tsconfig = `${JSON.stringify({ compilerOptions }, null, 2)}\n`;
