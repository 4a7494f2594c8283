import { expect } from 'vitest';
import { failureLines } from '../../compiler/cli/testing/reporter.js';
import { parseScenarios } from '../../compiler/scenarios/index.js';
import type { Store } from '../../runtime/stores/store.js';
import { instrument } from '../../runtime/testing/scenario/instrument.js';
import { runCase } from '../../runtime/testing/scenario/run-case.js';
import { build, type Definitions, sourcesOf } from './build.js';

type OpenStore = () => Store | Promise<Store>;

/** Builds a project, and gives a function that runs its cases as `wfc test` does and reports those that fail. */
export async function loadScenarios(definitions: Definitions): Promise<(openStore: OpenStore) => Promise<string[]>> {
  const { project, program, contracts } = await build(definitions);
  const { cases, problems } = parseScenarios(sourcesOf(definitions), project);
  expect(problems).toEqual([]);
  expect(cases).not.toEqual([]);
  return async (openStore) => {
    const failures: string[] = [];
    for (const scenario of cases) {
      const result = await runCase({ program: instrument(program, new Map()), contracts, openStore }, scenario);
      const lines = failureLines({ ...result, millis: 0, explorations: [] });
      if (lines.length > 0) failures.push([scenario.name, ...lines].join('\n'));
    }
    return failures;
  };
}
