import { quote } from '../../runtime/data/words.js';
import type { Change } from './change.js';
import { TypeComparison } from './compare-types.js';
import { keyChange } from './compare-values.js';
import type { Edit } from './edit.js';
import { value } from './parts.js';
import { byName } from './uses.js';

const readWhole = 'and a released expression reads "state" whole';

export function* stateChanges(edit: Edit): Generator<Change | undefined> {
  const { before, after, observed, reader } = edit;
  const types = new TypeComparison('holds', before.declarations, after.declarations);
  const [had, has] = [byName(before.workflow.state), byName(after.workflow.state)];

  for (const [field, was] of had) {
    const [name, is] = [quote(`state.${field}`), has.get(field)];
    if (!is) {
      yield { text: `${name} was removed`, span: after.workflow.name.span, remedy: 'keep' };
      continue;
    }
    yield types.change(`the type of ${name}`, was.type, is.type, is.name.span);
    yield* keyChange('initial', value(was.initial), value(is.initial), { name, span: is.name.span }, edit);
  }

  for (const [field, is] of has) {
    if (had.has(field)) continue;
    const added = (why: string): string => `${quote(`state.${field}`)} was added, ${why}`;
    const { span } = is.name;
    if (observed.wholeState) yield { text: added(readWhole), span, remedy: 'none' };
    else if (observed.stateFields.has(field)) {
      yield { text: added('and a released expression reads it through a cast'), span, remedy: 'none' };
    } else if (reader.asksForReleasedPatch(is.initial)) {
      yield { text: added('and asks for a released patch'), span, remedy: 'released-patch' };
    }
  }

  const ordered = [...had.values()].filter(
    ({ name, initial }) => has.has(name.value) && (observed.wholeState || reader.asksForReleasedPatch(initial)),
  );
  const names = ordered.map(({ name }) => name.value);
  const moved = [...has.values()]
    .filter(({ name }) => names.includes(name.value))
    .find(({ name }, index) => name.value !== names[index]);
  if (!moved) return;
  const why = observed.wholeState ? readWhole : 'and asks for a patch';
  yield { text: `${quote(`state.${moved.name.value}`)} moved, ${why}`, span: moved.name.span, remedy: 'key-order' };
}
