import fc from 'fast-check';
import { soundProjects } from './support.js';

const words = /[\p{L}_][\p{L}\d_]*|\d+/gu;
const characters = [...'{}[]():,#!?&*|<>\'"`$-.=\\ \t\n0aé'];
const oddValues = [
  '',
  '[]',
  '{}',
  'null',
  '0',
  '-1',
  'true',
  '""',
  '${ input }',
  '${ undefined }',
  '${ [] }',
  '[[a]]',
  '${ x => x }',
];

const pick = (items, n) => items[n % items.length];
const splice = (text, start, length, insert) => text.slice(0, start) + insert + text.slice(start + length);

function over(pattern, replacement) {
  return (text, a, b) => {
    const matches = [...text.matchAll(pattern)];
    const match = pick(matches, a);
    return match ? splice(text, match.index, match[0].length, replacement(match[0], pick(matches, b)[0], b)) : text;
  };
}

const keys = /[\w.]+(?=:\s)/g;
const values = /(?<=: ).+/g;
const lines = /.*\S.*\n/g;

/** Each takes a text and two random numbers. */
export const mutations = {
  dropLine: over(lines, () => ''),
  moveLine: (text, a, b) =>
    over(lines, (line) => line + pick(text.match(lines), a))(text, b, a).replace(pick(text.match(lines), a), ''),
  indentLine: over(lines, (line, _, n) => (n % 2 ? ` ${line}` : line.replace(/^ {1,2}/, ''))),
  swapKey: over(keys, (_, other) => other),
  swapValue: over(values, (_, other) => other),
  oddValue: over(values, (_value, _other, n) => pick(oddValues, n)),
  swapWord: over(words, (_, other) => other),
  misspellWord: over(words, (word, _, n) => splice(word, n % word.length, 1, n % 3 ? '' : 'q')),
  dropCharacter: over(/\S/g, () => ''),
  addCharacter: over(/\S/g, (character, _, n) => pick(characters, n) + character),
};

/** The same mutants for the same seed. */
export function mutants(count, seed, mostChanges = 2) {
  const number = fc.noBias(fc.nat(1_000_000));
  const change = fc.tuple(fc.constantFrom(...Object.keys(mutations)), number, number);
  const mutant = fc.tuple(
    fc.constantFrom(...soundProjects()),
    fc.array(change, { minLength: 1, maxLength: mostChanges }),
  );
  return fc.sample(fc.noBias(mutant), { seed, numRuns: count }).map(([{ name, text }, changes]) => ({
    label: `${name} ${JSON.stringify(changes)}`,
    original: text,
    text: changes.reduce((changed, [kind, a, b]) => mutations[kind](changed, a, b), text),
  }));
}
