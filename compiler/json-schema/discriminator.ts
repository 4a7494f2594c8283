/** Which values of a discriminator's property choose each member of a union. */
import { posix } from 'node:path';
import { below, identityOf, type Place } from './document.js';
import { entriesOf, itemsOf, memberOf } from './keywords.js';
import { type FindDocument, resolveReference } from './references.js';

export interface Tagging {
  readonly property: string;
  readonly tags: readonly string[];
  /** Whether the member is a union, whose own members may state other tags. */
  readonly isUnion: boolean;
}

interface Discriminator {
  readonly property: string;
  readonly mapping: readonly { readonly tag: string; readonly target: Place }[];
}

export function unionKeywordOf(schema: unknown): 'oneOf' | 'anyOf' {
  return memberOf(schema, 'oneOf') ? 'oneOf' : 'anyOf';
}

export class Discriminators {
  private readonly known = new Map<unknown, Discriminator>();

  constructor(private readonly find: FindDocument) {}

  /** For each member of the union in order, and nothing for one that needs no tag. */
  taggingsOf(union: Place): (Tagging | undefined)[] {
    const members = this.membersOf(union);
    if (members.length === 0) return [];
    const own = this.at(union);
    const property = own?.property ?? this.sharedProperty(members);
    if (property === undefined) return [];
    const rivals = members.filter((member) => member !== undefined);
    const tagsOf = (member: Place, entered: Set<unknown>): string[] => {
      if (entered.has(member.value)) return [];
      entered.add(member.value);
      const mapped = this.mappedTo(member, own, rivals);
      if (mapped.length > 0) return mapped;
      const bases = this.inheritedBy(member).filter((base) => base.property === property);
      const inherited = bases.flatMap((base) => this.mappedTo(member, base, rivals));
      const isNamed = own !== undefined || inherited.length === 0;
      return [
        ...(isNamed ? [nameOf(member)] : []),
        ...inherited,
        ...bases.flatMap((base) => this.mappedBelow(member, base, rivals)),
        ...this.membersOf(this.aliased(member)).flatMap((inner) => (inner ? tagsOf(inner, entered) : [])),
      ];
    };
    return members.map((member) => {
      if (!member) return undefined;
      const schema = this.aliased(member);
      const isUnion = this.membersOf(schema).length > 0 && this.mappedTo(member, own, rivals).length === 0;
      if (isUnion && this.at(schema)?.property === property) return undefined;
      return { property, tags: [...new Set(tagsOf(member, new Set()))], isUnion };
    });
  }

  /** That of the discriminator which all the named members have, or have from a base. */
  private sharedProperty(members: readonly (Place | undefined)[]): string | undefined {
    const [first, ...others] = members.flatMap((member) => (member ? [this.inheritedBy(member)] : []));
    const isShared = ({ property }: Discriminator): boolean =>
      others.every((bases) => bases.some((base) => base.property === property));
    return others.length > 0 ? first?.find(isShared)?.property : undefined;
  }

  private inheritedBy(member: Place): Discriminator[] {
    return this.withBases(member).flatMap((base) => this.at(base) ?? []);
  }

  /** A mapping may name the member by another path, such as its file in place of its component. */
  private mappedTo(member: Place, discriminator: Discriminator | undefined, rivals: readonly Place[]): string[] {
    const leadsThere = (target: Place): boolean =>
      isSame(target, member) ||
      (isSame(this.aliased(target), this.aliased(member)) && !rivals.some((rival) => isSame(rival, target)));
    return (discriminator?.mapping ?? []).filter(({ target }) => leadsThere(target)).map(({ tag }) => tag);
  }

  /** The tags of the subtypes whose nearest base in the union is `member`. */
  private mappedBelow(member: Place, { mapping }: Discriminator, rivals: readonly Place[]): string[] {
    const schemas = new Set(rivals.map((rival) => this.aliased(rival).value));
    const isBelow = (target: Place): boolean => {
      const nearest = this.withBases(target).find(({ value }) => schemas.has(value))?.value;
      return nearest === this.aliased(member).value && nearest !== this.aliased(target).value;
    };
    return mapping.filter(({ target }) => isBelow(target)).map(({ tag }) => tag);
  }

  private at(place: Place): Discriminator | undefined {
    const written = memberOf(place.value, 'discriminator');
    const property = memberOf(written, 'propertyName');
    if (typeof property !== 'string') return undefined;
    const discriminator = this.known.get(place.value) ?? {
      property,
      mapping: entriesOf(memberOf(written, 'mapping')).flatMap(([tag, to]) => {
        const isReference = /[#/]|\.(?:json|ya?ml)$/.test(String(to));
        const target = this.resolve(isReference ? to : `#/components/schemas/${to}`, place);
        return target ? [{ tag, target }] : [];
      }),
    };
    this.known.set(place.value, discriminator);
    return discriminator;
  }

  /** Nothing for a member that is written in place, and so has no name. */
  private membersOf(union: Place): (Place | undefined)[] {
    return listAt(union, unionKeywordOf(union.value)).map((member) => this.targetOf(member));
  }

  /** The schema, and all that it extends by `$ref` and `allOf`, the nearest first. */
  private withBases(schema: Place): Place[] {
    const found = new Map([[schema.value, schema]]);
    for (const place of found.values()) {
      for (const base of [this.targetOf(place), ...listAt(place, 'allOf')]) if (base) found.set(base.value, base);
    }
    return [...found.values()];
  }

  /** The end of a chain of references. */
  private aliased(schema: Place): Place {
    const followed = new Set<unknown>();
    let end = schema;
    while (!followed.has(end.value)) {
      followed.add(end.value);
      end = this.targetOf(end) ?? end;
    }
    return end;
  }

  private targetOf(schema: Place): Place | undefined {
    return this.resolve(memberOf(schema.value, '$ref'), schema);
  }

  private resolve(reference: unknown, from: Place): Place | undefined {
    const found = typeof reference === 'string' && resolveReference(reference, from, this.find);
    return found && !('message' in found) ? found : undefined;
  }
}

function listAt(place: Place, keyword: string): Place[] {
  return itemsOf(memberOf(place.value, keyword)).map((_, index) => below(place, keyword, index));
}

function isSame(one: Place, other: Place): boolean {
  return one.value === other.value && identityOf(one) === identityOf(other);
}

function nameOf({ document, keys }: Place): string {
  return keys.at(-1) ?? posix.basename(document.path).replace(/(?:\.schema)?\.(?:json|ya?ml)$/, '');
}
