import type { BlobChanges, BlobUser } from '../store.js';

/** Plain data, so that a test can clone a database. */
export interface Blobs {
  readonly byId: Map<string, { readonly text: string; uses: number }>;
  /** By owner, and then by part. */
  readonly uses: Map<string, Map<string, Set<string>>>;
}

export function hasAllBlobs({ byId }: Blobs, { added, uses }: BlobChanges): boolean {
  const adding = new Set(added.map(({ id }) => id));
  return uses.every(({ id }) => byId.has(id) || adding.has(id));
}

/** `pastResults` are those that the commit has deleted. */
export function writeBlobs(blobs: Blobs, changes: BlobChanges | undefined, pastResults: BlobUser[]): void {
  const { released = [], added = [], uses = [] } = changes ?? {};
  const users = [...released, ...pastResults];
  const loose = users.flatMap((user) => release(blobs, user));
  for (const { id, text } of added) if (!blobs.byId.has(id)) blobs.byId.set(id, { text, uses: 0 });
  for (const { owner, part, id } of uses) {
    const parts = blobs.uses.get(owner) ?? new Map<string, Set<string>>();
    const ids = parts.get(part) ?? new Set();
    const blob = blobs.byId.get(id);
    if (blob && !ids.has(id)) blob.uses++;
    blobs.uses.set(owner, parts.set(part, ids.add(id)));
  }
  for (const id of loose) {
    const blob = blobs.byId.get(id);
    if (!blob || --blob.uses > 0) continue;
    blobs.byId.delete(id);
    for (const inner of release(blobs, { owner: id, part: null })) loose.push(inner);
  }
}

function release({ uses }: Blobs, { owner, part }: BlobUser): string[] {
  const parts = uses.get(owner);
  if (!parts) return [];
  const names = part === null ? [...parts.keys()] : [part];
  const ids = names.flatMap((name) => [...(parts.get(name) ?? [])]);
  for (const name of names) parts.delete(name);
  if (parts.size === 0) uses.delete(owner);
  return ids;
}
