import { expect, test } from 'vitest';
import { parseScenarios } from '../../compiler/scenarios/index.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { instrument } from '../../runtime/testing/scenario/instrument.js';
import { runCase } from '../../runtime/testing/scenario/run-case.js';
import { build, runCases, sourcesOf, textsOf } from '../support/build.js';
import { parse, release } from './support.js';

test.each(runCases)('the scenarios of %s pass on its frozen files alone', async (name) => {
  const files = textsOf(name);
  const { cases } = parseScenarios(sourcesOf(files), parse(files));
  const { program: frozen, contracts } = await build(release(files));
  // No frozen file holds a queue's settings.
  const queues = parse(files).current.queues?.map(({ name, settings }) => ({ name: name.value, ...settings }));
  const program = { ...frozen, queues };
  expect(cases).not.toEqual([]);
  for (const scenario of cases) {
    const openStore = () => new MemoryStore();
    const result = await runCase({ program: instrument(program, new Map()), contracts, openStore }, scenario);
    expect(result.findings, scenario.name).toEqual([]);
  }
});
