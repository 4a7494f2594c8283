import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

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
// Those of them that mostly compile, install or search, or that have no lease to lose, and so can share the cores.
const computing = [
  'test/engines/{temporal,dapr,durable-task}.slow.test.ts',
  'test/postgres/suites.slow.test.ts',
  'test/{compiler,edits,emit,package,scenarios,simulation,stacks,typescript}/*.slow.test.ts',
  'test/cli/{build,merge}.slow.test.ts',
  'test/*.slow.test.ts',
];
const timeouts = { testTimeout: 120_000, hookTimeout: 300_000 };

const longest = /\/(temporal|packages|edits|simulation|suites|stacks)\.slow\.test\.ts$/;

/** Vitest goes by a file's size, which would leave a short file that takes minutes to run alone at the end. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (longest.test(moduleId) ? 0 : 1);
    const order = ({ project }: TestSpecification): number => project.config.sequence.groupOrder;
    return (await super.sort(files)).sort((one, other) => order(one) - order(other) || rank(one) - rank(other));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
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
