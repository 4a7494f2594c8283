import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { repository } from './support/cli.js';
import { pages } from './support/pages.js';

describe.each(pages)('$path', ({ path, text }) => {
  it('links only to files and headings that exist', () => {
    const links = Array.from(text.replace(/^```.*?^```$|`[^`\n]*`/gms, '').matchAll(/\]\((?!https?:)([^)]+)\)/g));
    const broken = links.filter(([, link]) => {
      const [file, anchor] = link.split('#');
      const target = join(repository, file ? join(dirname(path), file) : path);
      if (!existsSync(target) || !anchor) return !existsSync(target);
      const headings = Array.from(readFileSync(target, 'utf8').matchAll(/^#+ (.*)$/gm), ([, heading]) => heading);
      return !headings.some(
        (heading) =>
          heading
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-') === anchor,
      );
    });
    expect(broken.map(([, link]) => link)).toEqual([]);
  });

  it('names the file of each TypeScript example, so that it is compiled', () => {
    expect(text.match(/^```(?:ts|typescript)\n(?!\/\/ \S+\.ts\n).*/gm) ?? []).toEqual([]);
  });
});
