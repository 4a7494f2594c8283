/**
 * The frozen file of a workflow that calls an activity or a child holds every declared error. Generated code keeps the
 * two apart and joins them here, so that a new error changes only the output of the file that declares it.
 */

/** A frozen file without its errors, and without the types that only they need. */
export interface FrozenParts {
  /** The names of the types in `head`. */
  readonly types: readonly string[];
  /** Up to the end of `types`. */
  readonly head: string;
  readonly tail: string;
}

/** An error's lines under `errors`, and those under `types` of each type that its data refers to. */
export interface FrozenError {
  readonly name: string;
  readonly text: string;
  readonly types?: readonly (readonly [name: string, text: string])[];
}

export function frozenText({ types, head, tail }: FrozenParts, errors: readonly FrozenError[]): string {
  const added = new Map(errors.flatMap((error) => error.types ?? []));
  for (const name of types) added.delete(name);
  const typeLines = [...added.keys()].sort().map((name) => added.get(name));
  return [
    head,
    types.length === 0 && added.size > 0 ? '\ntypes:\n' : '',
    ...typeLines,
    errors.length > 0 ? '\nerrors:\n' : '',
    ...errors.map((error) => error.text),
    tail,
  ].join('');
}

/** The order in which a frozen file lists all declared errors. */
export function inOrderOfName(errors: readonly FrozenError[]): FrozenError[] {
  return [...errors].sort((a, b) => (a.name < b.name ? -1 : 1));
}
