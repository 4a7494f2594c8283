import type { Engine, ListFilter } from '../../client/engine.js';
import { InvalidData } from '../../data/errors.js';
import type { EngineFlags } from '../engine.js';
import { resolveSettings } from '../settings.js';

/** `--where` goes by what the workers declare. Before any has run, only the project's definitions know its names. */
export async function withSearch(engine: Engine, filter: ListFilter, flags: EngineFlags): Promise<ListFilter> {
  if (!filter.where || flags.url) return filter;
  try {
    await engine.list({ ...filter, createdBefore: 0 }, { limit: 1 });
    return filter;
  } catch (refusal) {
    if (!(refusal instanceof InvalidData)) throw refusal;
    const { loadContracts } = await import('./contracts.js');
    return { ...filter, contracts: await loadContracts(resolveSettings(flags)).catch(() => Promise.reject(refusal)) };
  }
}
