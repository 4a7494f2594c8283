/** Where a `$ref` leads. */
import { didYouMean, quote } from '../../runtime/data/words.js';
import { absolute, decoded, follow, type Place } from './document.js';
import { entriesOf } from './keywords.js';

export interface Unresolved {
  readonly message: string;
  readonly help?: string | undefined;
}

/** Finds the schema at an address outside the document. It gives nothing for a file whose fault it has reported. */
export type FindDocument = (address: string, from: Place) => Place | Unresolved | undefined;

export function resolveReference(reference: string, from: Place, find: FindDocument): Place | Unresolved | undefined {
  const { document, resource } = from;
  const [address = '', ...fragments] = reference.split('#');
  const fragment = fragments.join('#');
  const embedded = address === '' ? resource : document.resources.get(absolute(address, resource.uri) ?? '');
  const start = embedded ? document.at(embedded.keys) : find(address, from);
  if (!start || 'message' in start) return start;
  // Many tools give each definition an id, and still point from the top of the file.
  const target = follow(start, fragment) ?? (address === '' ? follow(document.root, fragment) : undefined);
  if (target) return target;
  const cut = fragment.lastIndexOf('/');
  const names = entriesOf(cut < 0 ? undefined : follow(start, fragment.slice(0, cut))?.value).map(([name]) => name);
  return {
    message: `there is nothing at ${quote(reference)}`,
    help: didYouMean(decoded(fragment.slice(cut + 1)), names),
  };
}

/** The outermost schema that has declared each dynamic anchor, on the way to a place. */
export type DynamicAnchors = ReadonlyMap<string, Place>;

export function withAnchorsOf({ document, resource }: Place, outer: DynamicAnchors): DynamicAnchors {
  const added = [...resource.dynamicAnchors].filter(([name]) => !outer.has(name));
  if (added.length === 0) return outer;
  return new Map([...outer, ...added.map(([name, keys]) => [name, document.at(keys)] as const)]);
}

/** Where a `$dynamicRef` or a `$recursiveRef` leads, which as a `$ref` would lead to `target`. */
export function dynamicTarget(reference: string, target: Place, anchors: DynamicAnchors): Place {
  const name = reference.split('#')[1] ?? '';
  return (target.resource.dynamicAnchors.has(name) && anchors.get(name)) || target;
}
