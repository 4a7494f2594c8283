/** Opens the texts of an instance as they are read. Each throws `Unreadable`. */
import type { BacklogPage, HistoryChunk, PayloadName } from '../../stores/store.js';
import { isSealed, type Opener } from './cipher.js';
import { openPart, type Part, partsIn, places } from './parts.js';
import { Unreadable } from './unreadable.js';

/** The places of the texts that belong to no instance's row, or are written apart from it. */
export const apart = {
  record: (id: string) => `record ${id}`,
  blob: (id: string) => `blob ${id}`,
  call: (target: string) => `call ${target}`,
  report: (instance: number, call: string) => `report ${instance} ${call}`,
  pastResult: (id: string, firstRunId: string) => `past ${firstRunId} ${id}`,
};

/** `undefined` if it does not decrypt. */
export function tryApart(opener: Opener, place: string, stored: string): string | undefined {
  return isSealed(stored) ? opener.open(place, stored) : stored;
}

export function openApart(opener: Opener, place: string, stored: string, what: string): string {
  return tryApart(opener, place, stored) ?? fail(what);
}

export function openPayload(
  opener: Opener,
  instance: number,
  name: PayloadName,
  stored: string | undefined,
): string | undefined {
  return stored && (openPart(opener, instance, name, stored) ?? fail(`The instance's ${name}`, instance)).text;
}

export function openPage(opener: Opener, instance: number, [page, stored]: BacklogPage): BacklogPage {
  return [page, (openPart(opener, instance, places.page(page), stored) ?? fail('A waiting event', instance)).text];
}

/** Enough of a run's id to tell it from the instance's other runs. */
export function runTag(runId: string): string {
  return runId.slice(-6);
}

export function openChunks(opener: Opener, instance: number, chunks: readonly HistoryChunk[]): HistoryChunk[] {
  const parts = chunks.map(({ firstSeq, lastSeq, events }) =>
    openPart(opener, instance, places.history(firstSeq, lastSeq), events),
  );
  return ofOneRun(parts, instance).map((events, index) => ({ ...(chunks[index] as HistoryChunk), events }));
}

/** For all of its chunks, which come with no numbers. Each must begin where the one before has ended. */
export function openHistory(opener: Opener, instance: number, stored: readonly string[]): string[] {
  let next: number | undefined = 1;
  const parts = stored.map((text) => {
    const begins = next === undefined ? 'h' : `h${next}-`;
    const part = isSealed(text)
      ? partsIn(opener, instance, text)?.find(({ place }) => place.startsWith(begins))
      : openPart(opener, instance, '', text);
    next = part?.place ? Number(part.place.split('-')[1]) + 1 : undefined;
    return part;
  });
  return ofOneRun(parts, instance);
}

/** A message's position is the store's to give. It has its order as its tag, so none can be repeated or overtake. */
export function openMessages(opener: Opener, instance: number, stored: readonly string[]): string[] {
  let last = '';
  return stored.map((text) => {
    const part = openPart(opener, instance, places.message, text);
    if (!part || (part.tag && part.tag <= last)) return fail('A message to the instance', instance);
    last = part.tag || last;
    return part.text;
  });
}

/** Sorts as the messages do. Those that were there before encryption have `revision` 0. */
export function messageTag(revision: number, index: number): string {
  return revision.toString(36).padStart(9, '0') + index.toString(36).padStart(10, '0');
}

function ofOneRun(parts: readonly (Part | undefined)[], instance: number): string[] {
  const run = parts.find((part) => part?.tag)?.tag;
  return parts.map((part) =>
    part && (part.tag || run) === run ? part.text : fail("The instance's history", instance),
  );
}

function fail(what: string, instance?: number): never {
  throw new Unreadable(what, instance);
}
