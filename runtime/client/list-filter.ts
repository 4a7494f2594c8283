import type { InstanceSummary, ListFilter } from './engine.js';

interface Listed extends Pick<InstanceSummary, 'id' | 'workflow' | 'parentId' | 'status'> {
  readonly createdAt: number;
}

/** For an engine or a store that cannot ask a database. */
export function fitsFilter(instance: Listed, filter: ListFilter): boolean {
  return (
    instance.workflow === (filter.workflow ?? instance.workflow) &&
    instance.parentId === (filter.parentId ?? instance.parentId) &&
    instance.id.startsWith(filter.idPrefix ?? '') &&
    (filter.status?.includes(instance.status) ?? true) &&
    instance.createdAt > (filter.createdAfter ?? Number.NEGATIVE_INFINITY) &&
    instance.createdAt < (filter.createdBefore ?? Number.POSITIVE_INFINITY)
  );
}
