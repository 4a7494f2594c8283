import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const manifest: { exports: Record<string, string> } = JSON.parse(
  readFileSync(new URL('package.json', import.meta.url), 'utf8'),
);

// In tests, `wfc` and its subpaths are the source, so generated code and the tests share one runtime.
const alias = Object.entries(manifest.exports)
  .filter(([, target]) => target.startsWith('./dist/'))
  .map(([subpath, target]) => ({
    find: new RegExp(`^wfc${subpath.slice(1)}$`),
    replacement: fileURLToPath(new URL(target.replace('./dist/', '').replace(/\.js$/, '.ts'), import.meta.url)),
  }));

export default defineConfig({
  resolve: { alias },
  test: { include: ['test/**/*.test.ts'], testTimeout: 120_000, hookTimeout: 300_000 },
});
