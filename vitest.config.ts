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

// Tests that need a server or a browser, kill or install something, or take long.
const slow = 'test/**/*.slow.test.ts';

export default defineConfig({
  resolve: { alias },
  test: {
    testTimeout: 120_000,
    hookTimeout: 300_000,
    projects: [
      { extends: true, test: { name: 'fast', include: ['test/**/*.test.ts'], exclude: [slow] } },
      { extends: true, test: { name: 'slow', include: [slow] } },
    ],
  },
});
