import { type Json, setField } from './json.js';
import { isObject, isSameKind, partOf, resolve, type Shape, type Shaped, wrongTag } from './shape.js';

interface Trimmed {
  readonly value: Json;
  /** How many fields are left, at any depth. */
  readonly kept: number;
}

/** A copy of `value` without the fields that `shape` does not know. Under a union it keeps as much as can fit. */
export function trim(shape: Shape, value: Json): Json {
  return new Trimmer().trim(shape, value).value;
}

class Trimmer {
  /** Without it, the members of a recursive union would each trim the same part again, at every level. */
  private readonly chosen = new Map<readonly (() => Shaped)[], Map<Json, Trimmed>>();

  trim(named: Shape, value: Json): Trimmed {
    if (typeof value !== 'object' || value === null) return { value, kept: 0 };
    const shape = resolve(named);
    if (shape !== true && 'union' in shape) return this.chooseOnce(shape.union, value);

    let kept = 0;
    const trimPart = (part: Shape, item: Json): Json => {
      const trimmed = this.trim(part, item);
      kept += trimmed.kept;
      return trimmed.value;
    };
    if (!isObject(value)) {
      const items = value.map((item, index) => trimPart(partOf(shape, index) ?? true, item));
      return { value: items, kept };
    }
    const copy: Record<string, Json> = {};
    for (const [field, item] of Object.entries(value)) {
      const part = partOf(shape, field);
      if (!part) continue;
      setField(copy, field, trimPart(part, item));
      kept++;
    }
    return { value: copy, kept };
  }

  private chooseOnce(members: readonly (() => Shaped)[], value: Json): Trimmed {
    const known = this.chosen.get(members) ?? new Map<Json, Trimmed>();
    this.chosen.set(members, known);
    const trimmed = known.get(value) ?? this.choose(members, value);
    known.set(value, trimmed);
    return trimmed;
  }

  /** Where no member fits, the nearest is still trimmed, so that the fault then reported is not an unknown field. */
  private choose(members: readonly (() => Shaped)[], value: Json): Trimmed {
    const tries = members
      .map((member) => member())
      .filter((member) => isSameKind(member, value) && !wrongTag(member, value))
      .map((member) => ({ member, ...this.trim(member.shape, value) }))
      .sort((a, b) => b.kept - a.kept);
    return tries.find((attempt) => attempt.member.validate(attempt.value)) ?? tries[0] ?? this.trim(true, value);
  }
}
