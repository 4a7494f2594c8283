import { createHash } from 'node:crypto';

/** Windows keeps these for devices, whatever follows them. */
const deviceName = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

const longestStem = 60;

/**
 * What begins the names of the files for the definition file at `path`: `billing--invoice` for `billing/invoice.yaml`.
 * It follows from that path alone, so no other file can change it. A path that it cannot spell exactly gets a hash.
 */
export function stemOfSource(path: string): string {
  const parts = path.replace(/\.ya?ml$/, '').split('/');
  const stem = parts
    .map(
      (part) =>
        part
          .toLowerCase()
          .match(/[a-z\d]+(?:_[a-z\d]+)*/g)
          ?.join('-') ?? 'file',
    )
    .join('--');
  const isExact = `${stem.replaceAll('--', '/')}.yaml` === path;
  if (isExact && stem.length <= longestStem && !deviceName.test(stem)) return stem;
  const hash = createHash('sha256').update(path.normalize('NFC')).digest('hex');
  return `${stem.slice(0, longestStem)}__${hash.slice(0, 8)}`;
}

/** A workflow's file name, which differs from the others even where the file system ignores case and accents' spelling. */
export function claimStem(name: string, taken: Set<string>): string {
  const fold = (stem: string): string => stem.normalize('NFC').toLowerCase();
  const base = [...name].slice(0, 50).join('');
  let stem = base;
  for (let count = 2; taken.has(fold(stem)) || deviceName.test(stem); count++) stem = `${base}-${count}`;
  taken.add(fold(stem));
  return stem;
}
