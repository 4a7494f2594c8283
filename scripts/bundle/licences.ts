import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The licences of the packages that `files` belong to, which must travel with their code. */
export function licencesOf(files: readonly string[]): string {
  const folders = files.flatMap(
    (path) => /^[^\0]*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path.replaceAll('\\', '/')) ?? [],
  );
  const texts = [...new Set(folders)].map((folder) => {
    const read = (file: string): string => readFileSync(join(folder, file), 'utf8');
    const { name, version } = JSON.parse(read('package.json'));
    const licences = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (licences.length === 0) throw new Error(`${name} has no licence file, so its code cannot be bundled.`);
    return [`==== ${name} ${version} ====`, ...licences.map(read)].join('\n\n');
  });
  return `The files in this folder hold code from these packages.\n\n${texts.sort().join('\n\n')}`;
}
