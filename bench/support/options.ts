/** Parsers of the scripts' flags. */
import { resolve } from 'node:path';
import { InvalidArgumentError } from 'commander';
import { isBuilt } from './project.js';

export function parseCheckout(text: string): string {
  // npm runs a script in the package's folder, wherever the path was typed.
  const path = resolve(process.env.INIT_CWD ?? '.', text);
  if (!isBuilt(path)) throw new InvalidArgumentError('It is not a built checkout of wfc. Run `npm ci` there.');
  return path;
}

export function someOf<Name extends string>(names: readonly Name[]): (text: string) => Name[] {
  return (text) =>
    [...new Set(text.split(','))].map((given) => {
      const name = names.find((known) => known === given);
      if (!name) throw new InvalidArgumentError(`It takes some of ${names.join(', ')}, with commas between.`);
      return name;
    });
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}
