/** Writes what follows from the definitions of the steps, for those that cannot load them: editors and the console. */
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { stepSchema } from '../compiler/parse/step-schema.js';
import { stepDefinitions } from '../compiler/steps/registry.js';
import schema from '../schemas/workflow.schema.json' with { type: 'json' };

const looks = stepDefinitions.map(({ kind, draw }) => `${kind}: ${JSON.stringify(draw.look)},`);

const files = {
  'schemas/workflow.schema.json': JSON.stringify(
    { ...schema, definitions: { ...schema.definitions, step: stepSchema } },
    null,
    2,
  ),
  'runtime/diagram/step-looks.ts': [
    '// Generated from compiler/steps/kinds by "npm run generate". Do not edit.',
    "import type { Look } from './kinds.js';",
    '',
    'export const stepLooks = {',
    ...looks,
    '} as const satisfies Record<string, Look>;',
  ].join('\n'),
};

const cwd = fileURLToPath(new URL('..', import.meta.url));
const biome = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');
for (const [path, input] of Object.entries(files)) {
  const text = execFileSync(process.execPath, [biome, 'format', `--stdin-file-path=${path}`], { cwd, input });
  writeFileSync(new URL(`../${path}`, import.meta.url), text);
}
