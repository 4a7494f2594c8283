import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const manifest: { exports: Record<string, string | { import: string }> } = JSON.parse(
  readFileSync(new URL('package.json', import.meta.url), 'utf8'),
);

// In tests, `wfc` and its subpaths are the source, so generated code and the tests share one runtime.
const alias = Object.entries(manifest.exports)
  .flatMap(([subpath, target]) => (typeof target === 'string' ? [] : [{ subpath, built: target.import }]))
  .map(({ subpath, built }) => ({
    find: new RegExp(`^wfc${subpath.slice(1).replace('*', '(.+)')}$`),
    replacement: fileURLToPath(new URL(built.replace('./dist/', '').replace(/\.js$/, '.ts'), import.meta.url)).replace(
      '*',
      '$$1',
    ),
  }));

// Tests that need a server or a browser, kill or install something, or take long.
const slow = 'test/**/*.slow.test.ts';
const installed = '**/node_modules/**';
// Those of them that mostly compile, install or search, and so can share the cores.
const computing = [
  'test/{compiler,edits,emit,package,scenarios,simulation,stacks,typescript}/*.slow.test.ts',
  'test/cli/{build,merge}.slow.test.ts',
  'test/*.slow.test.ts',
];
const timeouts = { testTimeout: 120_000, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    maxWorkers: '100%',
    projects: [
      {
        resolve: { alias },
        test: {
          ...timeouts,
          name: 'fast',
          include: ['test/**/*.test.ts'],
          exclude: [slow, installed],
          isolate: false,
          setupFiles: ['test/support/fresh-modules.ts'],
        },
      },
      {
        resolve: { alias },
        // Its servers and workers need cores too, or they lose their leases.
        test: {
          ...timeouts,
          name: 'slow',
          include: [slow],
          exclude: [installed, ...computing],
          maxWorkers: '50%',
          sequence: { groupOrder: 1 },
        },
      },
      {
        resolve: { alias },
        test: { ...timeouts, name: 'slow-computing', include: computing, sequence: { groupOrder: 2 } },
      },
    ],
  },
});
