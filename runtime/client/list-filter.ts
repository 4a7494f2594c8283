import type { InstanceSummary, ListFilter } from './engine.js';

interface Listed extends Pick<InstanceSummary, 'id' | 'workflow' | 'parentId' | 'status' | 'version'> {
  readonly createdAt: number;
}

/** The filters that only wfc's own index can answer. */
export const indexedFilters = ['where', 'stage', 'step', 'error'] as const;

export function needsIndex(filter: ListFilter): boolean {
  return indexedFilters.some((name) => filter[name] !== undefined);
}

/** All but those, for an engine or a store that cannot ask a database. */
export function fitsFilter(instance: Listed, filter: ListFilter): boolean {
  return (
    instance.workflow === (filter.workflow ?? instance.workflow) &&
    instance.parentId === (filter.parentId ?? instance.parentId) &&
    instance.version === (filter.version ?? instance.version) &&
    instance.id.startsWith(filter.idPrefix ?? '') &&
    (filter.status?.includes(instance.status) ?? true) &&
    instance.createdAt > (filter.createdAfter ?? Number.NEGATIVE_INFINITY) &&
    instance.createdAt < (filter.createdBefore ?? Number.POSITIVE_INFINITY)
  );
}
