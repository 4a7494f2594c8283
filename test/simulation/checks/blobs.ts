import type { Commit } from '../database.js';
import type { Simulation } from '../simulation.js';

const references = /[\t\n](.{39})/g;

/** Each large value is stored once, is there for as long as anything refers to it, and goes with its last user. */
export class Blobs {
  /** By the key of a row, what its inbox has referred to since it was last empty. An inbox gives them up together. */
  private readonly inInbox = new Map<number, Set<string>>();

  constructor(private readonly simulation: Simulation) {}

  check({ changes }: Commit): void {
    const { world, database, weather } = this.simulation;
    if (changes.writes.length + changes.removed.length + changes.finishedTasks.length === 0) return;
    if (weather.longText === undefined && database.blobs.byId.size === 0 && !changes.blobs) return;
    for (const _ of changes.blobs?.added ?? []) world.note('blob stored');

    const used = new Set<string>();
    const use = (text: string): string[] => {
      const ids = text.includes('\t') || text.includes('\n') ? [...text.matchAll(references)].map(([, id]) => id) : [];
      for (const id of ids) {
        if (used.has(id)) continue;
        used.add(id);
        const blob = database.blobs.byId.get(id);
        world.check(blob, 'large values', 'a value is there for as long as anything refers to it', id, text);
        if (blob) use(blob.text);
      }
      return ids;
    };
    for (const { row, history, inbox, payloads, tasks, backlog } of database.byKey.values()) {
      for (const { events } of history) use(events);
      for (const text of [...payloads.values(), ...backlog.values()]) use(text);
      for (const { body } of tasks.values()) use(body);
      const earlier = inbox.length > 0 ? [...(this.inInbox.get(row.key) ?? [])] : [];
      this.inInbox.set(row.key, new Set([...earlier, ...inbox.flatMap(use)]));
      for (const id of earlier) if (database.blobs.byId.has(id)) use(`\t${id}`);
    }
    for (const { result } of database.pastResults) use(result);
    const unused = [...database.blobs.byId.keys()].filter((id) => !used.has(id));
    world.check(unused.length === 0, 'large values', 'a value goes with its last user', unused);
    this.checkOnce(changes);
  }

  private checkOnce({ writes }: Commit['changes']): void {
    const { world, database, weather } = this.simulation;
    const mark = weather.longText?.slice(0, 20);
    if (mark === undefined) return;
    const written = writes.flatMap(({ history, inbox, payloads, tasks, backlog = [] }) => [
      ...history.map(({ events }) => events),
      ...inbox,
      ...[...payloads, ...backlog].map(([, text]) => text ?? ''),
      ...tasks.map(({ body }) => body),
    ]);
    const blobs = [...database.blobs.byId.values()].filter(({ text }) => text.includes(mark));
    const copies = written.filter((text) => text.includes(mark));
    world.check(
      copies.length === 0 && blobs.length <= 1,
      'large values',
      'a large value is stored once',
      copies,
      blobs,
    );
  }
}
