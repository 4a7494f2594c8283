import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { StartRequest } from '../../../runtime/client/engine.js';
import { toStartRequest } from '../../../runtime/client/requests.js';
import type { StartOptions } from '../../../runtime/client/types.js';
import type { Contract } from '../../../runtime/data/declarations.js';
import { Failure } from '../failure.js';
import { importGenerated } from '../generated.js';
import { unknownName } from '../names.js';
import { buildProject } from '../project.js';
import { projectLimits, type Settings } from '../settings.js';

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

/** Checks the input against the current version. */
export function checkStart([current]: Contract, input: unknown, options: StartOptions): StartRequest {
  if (input === undefined && current.input?.problem(null) !== undefined) {
    throw new Failure(`${current.name} needs an input. Give it with --input JSON or --input @file.`);
  }
  return toStartRequest([current], input, options, projectLimits());
}
