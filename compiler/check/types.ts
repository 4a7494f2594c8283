import { shorten } from '../../runtime/data/words.js';
import { invalidType } from '../model/invalid.js';
import type { TypeDeclaration } from '../model/project.js';
import type { Span } from '../model/source.js';
import { primitives, type Type } from '../model/type.js';
import type { Checking } from './declarations.js';
import { typeReplacements } from './vocabulary.js';

export function checkType(type: Type | undefined, checking: Checking): void {
  switch (type?.kind) {
    case 'reference':
      if (!isDeclaredType(type.name, type.span, checking)) checking.repairs.replace<Type>(type, invalidType(type.span));
      break;
    case 'array':
      checkType(type.item, checking);
      break;
    case 'record':
      checkType(type.key, checking);
      checkType(type.value, checking);
      if (!isKey(type.key, checking)) {
        checking.report('invalid-record-key', type.key.span, undefined);
        checking.repairs.replace<Type>(type, invalidType(type.span));
      }
      break;
    case 'union':
      if (isUnquotedEnum(type.members, checking)) checking.repairs.replace<Type>(type, invalidType(type.span));
      else for (const member of type.members) checkType(member, checking);
      break;
    case 'object':
      for (const field of type.fields) checkType(field.type, checking);
      break;
  }
}

/** Reports `gold | silver`, which is one mistake and not two unknown types. */
function isUnquotedEnum(members: readonly Type[], { types, report }: Checking): boolean {
  const names = members.flatMap((member) => (member.kind === 'reference' ? [member.name] : []));
  const isWord = (name: string): boolean =>
    types.lacks(name) && !typeReplacements.has(name) && !types.suggest(name, primitives);
  const [first] = members;
  if (first?.kind !== 'reference' || names.length < members.length || !names.every(isWord)) return false;
  report('unknown-type', first.span, { name: first.name, help: `for an enum, write [${shorten(names.join(', '))}]` });
  return true;
}

const optionalHelp = 'write null, or make the field optional with a "?" after its name';

export function isDeclaredType(name: string, span: Span, { types, report }: Checking): boolean {
  if (types.lacks(name)) {
    const instead = typeReplacements.get(name);
    const help = instead ? `write ${instead}` : types.suggest(name, primitives);
    report('unknown-type', span, { name, help: name === 'undefined' ? optionalHelp : help });
  }
  return types.get(name) !== undefined;
}

/** Reports each ring of types that stand for one another with no object or list between them. */
export function checkCircularTypes(declarations: readonly TypeDeclaration[], checking: Checking): void {
  const finished = new Set<TypeDeclaration>();
  const path = new Map<TypeDeclaration, TypeDeclaration[]>();
  const stack: TypeDeclaration[] = [];
  const enter = (declaration: TypeDeclaration): void => {
    stack.push(declaration);
    path.set(
      declaration,
      alternativesOf(declaration.type).flatMap((each) => declarationOf(each, checking) ?? []),
    );
  };

  for (const start of declarations) {
    if (!finished.has(start)) enter(start);
    for (let current = stack.at(-1); current; current = stack.at(-1)) {
      const next = path.get(current)?.pop();
      if (!next) {
        finished.add(current);
        path.delete(current);
        stack.pop();
      } else if (path.has(next)) {
        checking.report('circular-type', next.name.span, { name: next.name.value });
        checking.repairs.patch(next, { type: invalidType(next.type.span) });
      } else if (!finished.has(next)) {
        enter(next);
      }
    }
  }
}

function alternativesOf(type: Type): Type[] {
  return type.kind === 'union' ? type.members.flatMap(alternativesOf) : [type];
}

function declarationOf(type: Type, { types }: Checking): TypeDeclaration | undefined {
  return type.kind === 'reference' ? types.get(type.name) : undefined;
}

function isKey(key: Type, checking: Checking): boolean {
  // A set is read to its end, so this also reaches what is added on the way.
  const reached = new Set(alternativesOf(key));
  for (const type of reached) {
    const named = declarationOf(type, checking);
    for (const alternative of named ? alternativesOf(named.type) : []) reached.add(alternative);
  }
  return [...reached].every((type) => {
    if (type.kind === 'literal') return typeof type.value === 'string' || typeof type.value === 'number';
    if (type.kind === 'primitive') return type.invalid || !['boolean', 'null', 'unknown'].includes(type.name);
    return type.kind === 'reference' || type.kind === 'jsonSchema';
  });
}
