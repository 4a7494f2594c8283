import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Contract } from '../../../runtime/data/declarations.js';
import { importGenerated } from '../generated.js';
import { unknownName } from '../names.js';
import { buildProject } from '../project.js';
import type { Settings } from '../settings.js';

/** The types that check an input or a payload. A deployment that holds only the generated folder has them too. */
export async function loadContracts(settings: Settings): Promise<readonly Contract[]> {
  const onlyGenerated = !existsSync(settings.definitions) && existsSync(join(settings.out, 'declarations.ts'));
  if (!onlyGenerated) await buildProject(settings);
  return (await importGenerated<{ contracts: readonly Contract[] }>(settings.out, 'declarations')).contracts;
}

export function findContract(contracts: readonly Contract[], workflow: string): Contract {
  const found = contracts.find(([{ name }]) => name === workflow);
  if (found) return found;
  throw unknownName(
    'workflow',
    workflow,
    contracts.map(([{ name }]) => name),
  );
}
