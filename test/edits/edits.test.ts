import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { kindNames } from '../../compiler/steps/lookup.js';
import { Random } from '../simulation/random.js';
import { sitesOf } from './definitions.js';
import { randomDefinitions } from './generator.js';
import { acceptedEdits } from './kinds/accepted.js';
import { edits } from './kinds/index.js';
import { describeFailure, loadProperty } from './load.js';
import { Tally } from './tally.js';

const runSeed = await loadProperty();

async function passing(seed, options = {}) {
  const { violation, tally } = await runSeed(seed, options);
  if (violation) expect.fail(describeFailure(seed, violation, options.edit));
  return tally;
}

describe('the programs of the first 300 seeds', () => {
  const programs = Array.from({ length: 300 }, (_, seed) => randomDefinitions(new Random(seed)));
  const sites = programs.flatMap(sitesOf);
  const steps = sites.map(({ step }) => step);
  const workflows = programs.flatMap((program) => Object.values(program.workflows));
  const activities = programs.flatMap(({ shared }) => Object.values(shared.activities));
  const { definitions } = JSON.parse(readFileSync('schemas/workflow.schema.json', 'utf8'));

  it('have every kind of step', () => {
    expect(new Set(sites.map(({ kind }) => kind))).toEqual(new Set(kindNames));
  });

  it.each(
    Object.entries({
      document: [...workflows, ...programs.map(({ shared }) => shared)],
      step: steps,
      retry: steps.flatMap(({ retry }) => retry),
      queueUse: [...activities, ...workflows].map(({ queue }) => queue).filter((queue) => typeof queue === 'object'),
      activity: activities,
      http: activities.map(({ http }) => http),
      schedule: workflows.map(({ schedule }) => schedule),
      stateField: workflows.flatMap(({ state }) => Object.values(state)),
    }),
  )('have every key that the schema gives a %s', (name, maps) => {
    const used = new Set(maps.flatMap((map) => Object.keys(map ?? {})));
    expect(used).toEqual(new Set(Object.keys(definitions[name].properties)));
  });

  it('have lists of policies on calls, on other steps and on activities', () => {
    const groups = [steps.filter(({ call }) => call), steps.filter(({ call }) => !call), activities];
    expect(groups.map((owners) => owners.some(({ retry }) => retry?.length > 1))).toEqual([true, true, true]);
  });

  const editable = 'with sleep timeout attemptTimeout silenceTimeout retry instanceId fail log stage'.split(' ');
  it.each(editable)('have a "%s" that draws, and one that throws for some inputs', (key) => {
    const written = steps.map((step) => JSON.stringify(step[key])).join();
    expect(written).toMatch(/uuid\(\)|random\(\)/);
    expect(written).toMatch(/input\.items\[1\]!/);
  });
});

it.each(Object.keys(edits))('makes the edit "%s", and no parked run is the worse for it', async (edit) => {
  const wanted = `edit ${edit in acceptedEdits ? 'accepted' : 'made'}: ${edit}`;
  const seen = new Tally();
  for (let seed = 0; seed < 20 && !seen.has(wanted); seed++) seen.addAll(await passing(seed, { edit }));
  expect([...seen.keys()]).toContain(wanted);
});

it('holds for random lines of edits, by every route to production', async () => {
  const seen = new Tally();
  for (let seed = 0; seed < 3; seed++) seen.addAll(await passing(seed));
  expect([...seen.keys()]).toEqual(
    expect.arrayContaining([
      ...['released', 'unreleased', 'version raised', 'frozen file edited'].map((route) => `route: ${route}`),
      'trial: accepted edit, number 2 of its line',
      'run stalled',
      'old code restored',
      'state compared',
      'rewritten program compared',
      'future compared: edit in the past',
      'future compared: no effect',
      'unaccepted edit went on: past compared',
    ]),
  );
});
