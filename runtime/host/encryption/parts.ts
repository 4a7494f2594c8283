/**
 * The texts that belong to an instance are bound to its row's `key`, which no rename changes and no other instance gets.
 *
 * A cipher costs far more to set up than to run. So the small texts of one write share an envelope, of which each place
 * stores a copy. Its first line says where in the rest each place's text is, and a text that is within an earlier one,
 * as a task is within its history, takes no more room. This form is stored.
 */
import { isSealed, type Opener, type Sealer } from './cipher.js';

export interface Part {
  /** Such as `h4-6` for a chunk of history. It has no line feed, space or semicolon. */
  readonly place: string;
  /** What a reader holds against its neighbours': the run of a chunk, the order of a message. It has no line feed or semicolon. */
  readonly tag: string;
  readonly text: string;
}

const mostShared = 5;
const longestShared = 1000;

export const places = {
  history: (firstSeq: number, lastSeq: number) => `h${firstSeq}-${lastSeq}`,
  message: 'm',
  page: (page: number) => `p${page}`,
  task: (seq: number) => `t${seq}`,
};

/** For each part, what to store. */
export function sealParts(sealer: Sealer, instance: number, parts: readonly Part[]): string[] {
  const sealed: string[] = [];
  const owner = `instance ${instance}`;
  for (let from = 0; from < parts.length; ) {
    let index = '';
    let texts = '';
    let to = from;
    for (; to < parts.length && to - from < mostShared; to++) {
      const { place, tag, text } = parts[to] as Part;
      // A reader of these does not know which of two it is to find.
      if (to > from && isUnnumbered(place) && index.includes(`;${place[0]}`)) break;
      let start = to === from || texts.length > longestShared ? -1 : find(text, texts);
      if (start < 0) {
        if (to > from && texts.length + text.length > longestShared) break;
        start = texts.length;
        texts += text;
      }
      index += `;${place} ${start} ${text.length} ${tag}`;
    }
    for (const envelope = sealer.seal(owner, `${index}\n${texts}`); from < to; from++) sealed.push(envelope);
  }
  return sealed;
}

/** What is repeated is mostly the last event, and that is found with no search. */
function find(text: string, texts: string): number {
  const last = texts.length - text.length - 1;
  return last >= 0 && texts.slice(last, -1) === text ? last : texts.indexOf(text);
}

function isUnnumbered(place: string): boolean {
  return place === places.message || place[0] === 'h';
}

export function sealPart(sealer: Sealer, instance: number, part: Part): string {
  return sealParts(sealer, instance, [part])[0] as string;
}

/** A text that is not encrypted has no tag. `undefined` if it does not decrypt, or is not for this place. */
export function openPart(opener: Opener, instance: number, place: string, stored: string): Part | undefined {
  if (!isSealed(stored)) return /^[-\t"[{\dnft]/.test(stored) ? { place, tag: '', text: stored } : undefined;
  return partsIn(opener, instance, stored)?.find((part) => part.place === place);
}

export function partsIn(opener: Opener, instance: number, sealed: string): Part[] | undefined {
  const envelope = opener.open(`instance ${instance}`, sealed);
  const end = envelope?.indexOf('\n') ?? 0;
  return envelope
    ?.slice(1, end)
    .split(';')
    .map((entry) => {
      const [place = '', offset, length, ...tag] = entry.split(' ');
      const start = end + 1 + Number(offset);
      return { place, tag: tag.join(' '), text: envelope.slice(start, start + Number(length)) };
    });
}
