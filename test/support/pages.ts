import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repository } from './cli.js';

export const pages = ['README.md', ...readdirSync(join(repository, 'docs')).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(join(repository, path), 'utf8') }));
