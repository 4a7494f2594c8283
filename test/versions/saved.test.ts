// What a worker saves must come back as the very definition that its instances are on.
import { expect, test } from 'vitest';
import { definitionOf, identityOf, recoveredFile } from '../../compiler/compat/lineage.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { writePool } from '../simulation/pool.js';
import { build, runCases, textsOf } from '../support/build.js';
import { parse } from './support.js';

test.each([...runCases, 'random workflows'])('%s', (name) => {
  const { current } = parse(runCases.includes(name) ? textsOf(name) : writePool(1).definitions);
  expect(current.workflows).not.toEqual([]);
  for (const workflow of current.workflows) {
    const saved = identityOf({ workflow, declarations: declarationsOf(current) });
    const [release] = parse({ 'released/W.yaml': recoveredFile(saved.text).replaceAll('\n', '\r\n') }).released;
    expect([release.isRecovered, identityOf(definitionOf(release))]).toEqual([true, saved]);
  }
});

test('the generated code gives that text, whatever is in it', async () => {
  const { project, program } = await build('edge-awkward-text');
  const declarations = declarationsOf(project.current);
  const texts = project.current.workflows.map((workflow) => identityOf({ workflow, declarations }).text);
  expect(program.workflows.map((workflow) => workflow.definition())).toEqual(texts);
});
