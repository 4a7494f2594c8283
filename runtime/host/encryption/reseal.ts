/** Encrypts one stored text anew, for the place where it is. */
import type { TextPlaces } from '../../stores/stored-texts.js';
import { sealBody } from './changes.js';
import { isSealed, type Opener, type Sealer } from './cipher.js';
import { holdsData, isUnreadable, openRow, sealDetails } from './details.js';
import type { Namer } from './keyring.js';
import { openPart, places, sealPart } from './parts.js';
import { stageName } from './stages.js';
import { sealOutcome, tryBody, tryOutcome } from './tasks.js';
import { apart, messageTag, runTag, tryApart } from './texts.js';

/** Each gives the same text if it needs no change, and `undefined` if it does not decrypt. */
export type Resealers = { [Kind in keyof TextPlaces]: (text: string, place: TextPlaces[Kind]) => string | undefined };

export function resealers(sealer: Sealer, opener: Opener, namer: Namer): Resealers {
  const part = (stored: string, instance: number, place: string, tagIfPlain = ''): string | undefined => {
    const found = openPart(opener, instance, place, stored);
    return found && sealPart(sealer, instance, { ...found, tag: found.tag || tagIfPlain });
  };
  const alone = (stored: string, place: string): string | undefined => {
    const text = tryApart(opener, place, stored);
    return text && sealer.seal(place, text);
  };
  return {
    details(stored, [, runId]) {
      if (!isSealed(stored) && !holdsData(stored)) return stored;
      const { details } = openRow(opener, { runId, details: stored });
      return isUnreadable(details) ? undefined : sealDetails(sealer, { runId, details });
    },
    payload: (stored, [instance, name]) => part(stored, instance, name),
    history: (stored, [instance, firstSeq, lastSeq, runId]) =>
      part(stored, instance, places.history(firstSeq, lastSeq), runTag(runId ?? '')),
    message: (stored, [instance, position]) => part(stored, instance, places.message, messageTag(0, position)),
    page: (stored, [instance, page]) => part(stored, instance, places.page(page)),
    task(stored, [instance, seq]) {
      const body = tryBody(opener, { instance, seq }, stored);
      return body && sealBody(sealer, instance, seq, body);
    },
    outcome(stored, [instance, seq]) {
      if (stored.includes(`,\x01${sealer.id}`)) return stored;
      const [head, outcome] = tryOutcome(opener, { instance, seq }, stored);
      return outcome && `${head}${sealOutcome(sealer, { instance, seq }, outcome)}]`;
    },
    report: (stored, [instance, call]) => alone(stored, apart.report(instance, call)),
    record: (stored, [id]) => alone(stored, apart.record(id)),
    pastResult: (stored, [id, firstRunId]) => alone(stored, apart.pastResult(id, firstRunId)),
    call: (stored, [target]) => alone(stored, apart.call(target)),
    term: (stored, [, field]) => (field === 'stage' ? stageName(namer, stored) : stored),
    blob: (stored, [name]) => alone(stored, apart.blob(name)),
  };
}
