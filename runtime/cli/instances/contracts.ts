import type { StartRequest } from '../../client/engine.js';
import { toStartRequest, type Unchecked } from '../../client/requests.js';
import type { StartOptions } from '../../client/types.js';
import type { Contract } from '../../data/declarations.js';
import { compilerFor } from '../compiler.js';
import { Failure } from '../failure.js';
import { importGenerated } from '../generated.js';
import { unknownName } from '../names.js';
import { projectLimits, type Settings } from '../settings.js';

/** The types that check an input or a payload. A deployment that holds only the generated folder has them too. */
export async function loadContracts(settings: Settings): Promise<readonly Contract[]> {
  await (await compilerFor(settings))?.buildProject(settings);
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
export function checkStart([current]: Contract, input: unknown, options: Unchecked<StartOptions>): StartRequest {
  if (input === undefined && current.input?.problem(null) !== undefined) {
    throw new Failure(`${current.name} needs an input. Give it with --input JSON or --input @file.`);
  }
  return toStartRequest([current], input, options, projectLimits());
}
