import { closest, listOf, quote } from '../data/words.js';
import { Failure } from './failure.js';

const mostListed = 20;

/** `There is no workflow "Onbording". Did you mean Onboarding?` */
export function unknownName(kind: string, name: string, known: readonly string[]): Failure {
  return new Failure(`There is no ${kind} ${quote(name)}. ${advice(name, [...new Set(known)].sort())}`);
}

function advice(name: string, known: readonly string[]): string {
  if (known.length === 0) return 'None is declared.';
  const nearest = closest(name, known);
  if (nearest) return `Did you mean ${nearest}?`;
  const rest = known.length > mostListed ? [`${known.length - mostListed} more`] : [];
  return `Choose from ${listOf([...known.slice(0, mostListed), ...rest])}.`;
}
