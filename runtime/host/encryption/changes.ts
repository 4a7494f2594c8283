/** Encrypts what a commit writes. */
import type { LeasedTask, QueueStep, QueueTables } from '../../stores/queue-tables.js';
import type { RecordRow } from '../../stores/records.js';
import type { Changes, InstanceWrite } from '../../stores/store.js';
import type { BlobNames } from './blob-names.js';
import type { Opener, Sealer } from './cipher.js';
import { sealDetails } from './details.js';
import type { Keyring } from './keyring.js';
import { type Part, places, sealPart, sealParts } from './parts.js';
import { withStageNames } from './stages.js';
import { openBody, splitBody } from './tasks.js';
import { apart, messageTag, runTag } from './texts.js';

type Sealed = { -readonly [Field in keyof InstanceWrite]: InstanceWrite[Field] };

export function sealChanges(sealer: Sealer, { opener, name }: Keyring, blobs: BlobNames, changes: Changes): Changes {
  const { records, queues } = changes;
  const writes = changes.writes.map((write) => withSealedRow(sealer, write));
  for (const write of writes) write.terms &&= withStageNames(name, write.terms);
  const sealRecord = (row: RecordRow): RecordRow => ({
    ...row,
    content: sealer.seal(apart.record(row.id), row.content),
  });
  return {
    ...changes,
    keyId: sealer.id,
    writes,
    onRowKeys() {
      for (const [index, write] of changes.writes.entries()) sealTexts(sealer, write, writes[index] as Sealed);
    },
    reports: (changes.reports ?? []).map((report) => ({
      ...report,
      json: sealer.seal(apart.report(report.instance, report.call), report.json),
    })),
    pastResults: changes.pastResults.map((past) => ({
      ...past,
      result: sealer.seal(apart.pastResult(past.id, past.firstRunId), past.result),
    })),
    ...(changes.blobs && { blobs: blobs.seal(sealer, changes.blobs) }),
    ...(records && {
      records: { ...records, changed: records.changed.map(sealRecord), added: records.added.map(sealRecord) },
    }),
    ...(queues && { queues: sealStep(sealer, opener, queues) }),
  };
}

/** Its other texts wait for `sealTexts`, since a new row has no key yet. */
export function withSealedRow(sealer: Sealer, write: InstanceWrite): Sealed {
  const { row, before } = write;
  const details = sealDetails(sealer, row, before);
  const sealed = { ...write };
  if (details !== row.details) sealed.row = { ...row, details };
  return sealed;
}

export function sealTexts(sealer: Sealer, write: InstanceWrite, sealed: Sealed): void {
  const { row, history, tasks, payloads, inbox, backlog } = write;
  row.key = sealed.row.key;
  const parts: (Part & { readonly clear?: string })[] = [];
  for (const { firstSeq, lastSeq, events } of history) {
    parts.push({ place: places.history(firstSeq, lastSeq), tag: runTag(row.runId), text: events });
  }
  for (const { seq, body } of tasks) parts.push(splitBody(seq, body));
  for (const [place, text] of payloads) if (text !== null) parts.push({ place, tag: '', text });
  for (let index = 0; index < inbox.length; index++) {
    parts.push({ place: places.message, tag: messageTag(row.revision, index), text: inbox[index] as string });
  }
  if (backlog)
    for (const [page, text] of backlog) if (text !== null) parts.push({ place: places.page(page), tag: '', text });
  if (parts.length === 0) return;

  const texts = sealParts(sealer, row.key, parts);
  let taken = 0;
  const next = (): string => texts[taken] + (parts[taken++]?.clear ?? '');
  sealed.history = history.map(({ firstSeq, lastSeq }) => ({ firstSeq, lastSeq, events: next() }));
  if (tasks.length > 0) sealed.tasks = tasks.map((task) => ({ ...task, body: next() }));
  if (payloads.length > 0) sealed.payloads = payloads.map(([name, text]) => [name, text === null ? null : next()]);
  if (inbox.length > 0) sealed.inbox = inbox.map(next);
  if (backlog?.length) sealed.backlog = backlog.map(([page, text]) => [page, text === null ? null : next()]);
}

export function sealBody(sealer: Sealer, instance: number, seq: number, body: string): string {
  const part = splitBody(seq, body);
  return sealPart(sealer, instance, part) + part.clear;
}

/** The tasks of named queues are written and leased by the step. */
function sealStep(sealer: Sealer, opener: Opener, step: QueueStep): QueueStep {
  return (tables) => {
    const own: Pick<QueueTables, 'lease' | 'write'> = {
      lease(worker, tasks) {
        const open = (found: (LeasedTask | undefined)[]): (LeasedTask | undefined)[] =>
          tasks.map(
            (task, index) => found[index] && { ...found[index], body: openBody(opener, task, found[index].body) },
          );
        const answer = tables.lease(worker, tasks);
        return Array.isArray(answer) ? open(answer) : answer.then(open);
      },
      write(write) {
        const tasks = write.tasks.map((task) => ({
          ...task,
          body: sealBody(sealer, task.instance, task.seq, task.body),
        }));
        tables.write({ ...write, tasks });
      },
    };
    const get = (_: object, name: keyof QueueTables): unknown => own[name as 'lease'] ?? tables[name]?.bind(tables);
    return step(new Proxy<QueueTables>(tables, { get }));
  };
}
