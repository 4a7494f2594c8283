/** Which blobs a commit uses, gives up and adds. */
import type { BlobChanges, BlobUser, InstanceWrite, PastResult, Store } from '../../stores/store.js';
import type { Encoder } from './encoder.js';
import { hasReferences, idsIn } from './references.js';

/** Whether anything that the write stores refers to a blob. */
export function usesBlobs({ history, inbox, payloads, backlog, tasks }: InstanceWrite): boolean {
  for (const { events } of history) if (hasReferences(events)) return true;
  for (const [, text] of payloads) if (text !== null && hasReferences(text)) return true;
  for (const { body } of tasks) if (hasReferences(body)) return true;
  return inbox.some(hasReferences) || backlog?.some(([, text]) => text !== null && hasReferences(text)) === true;
}

/** Its past results may outlast it. */
function ownerOf(firstRunId: string): string {
  return `${firstRunId}+`;
}

/** An instance has a part for all that is deleted together. */
export class Uses {
  private readonly released: BlobUser[] = [];
  private readonly uses: BlobChanges['uses'][number][] = [];

  addWrite(firstRunId: string, write: InstanceWrite): void {
    const { before, history, tasks, clearHistory, clearInbox } = write;
    const owner = ownerOf(firstRunId);
    const set = (part: string, isCleared: boolean, texts: readonly string[]): void => {
      if (isCleared && before) this.released.push({ owner, part });
      this.add(owner, part, texts);
    };
    set('history', clearHistory, [...history.map(({ events }) => events), ...tasks.map(({ body }) => body)]);
    set('inbox', clearInbox, write.inbox);
    for (const [name, text] of write.payloads) set(name, true, [text ?? '']);
    for (const [page, text] of write.backlog ?? []) set(`page ${page}`, true, [text ?? '']);
  }

  addPastResult({ id, firstRunId, result }: PastResult): void {
    this.add(firstRunId, id, [result]);
  }

  remove(firstRunId: string): void {
    this.released.push({ owner: ownerOf(firstRunId), part: null });
  }

  /** Asks the store which blobs it lacks. Of one that it has, it has all that this refers to. */
  async toChanges(store: Store, encoder: Encoder): Promise<BlobChanges | undefined> {
    const { released, uses } = this;
    const added: BlobChanges['added'][number][] = [];
    const asked = new Set<string>();
    for (let next = 0; next < uses.length; ) {
      const ids = [...new Set(uses.slice(next).map(({ id }) => id))].filter((id) => !asked.has(id));
      next = uses.length;
      const isStored = ids.length > 0 ? await store.hasBlobs(ids) : [];
      for (const [index, id] of ids.entries()) {
        asked.add(id);
        const text = isStored[index] ? undefined : encoder.textOf(id);
        if (text === undefined) continue;
        added.push({ id, text });
        this.add(id, '', [text]);
      }
    }
    return released.length + uses.length > 0 ? { released, added, uses } : undefined;
  }

  private add(owner: string, part: string, texts: readonly string[]): void {
    for (const id of new Set(texts.flatMap(idsIn))) this.uses.push({ owner, part, id });
  }
}
