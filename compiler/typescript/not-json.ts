import { ts } from 'ts-morph';
import { quote } from '../../runtime/data/words.js';
import { isInPackage } from './files.js';
import { isInLibrary } from './program.js';

export interface Refusal {
  /** Follows "is", as in "a Date". */
  readonly found: string;
  readonly help: string;
}

const leaveOut = 'leave the field out, as with Omit<T, "field">';
const asBytes = 'hold the bytes as a base64 string, or store them elsewhere and pass their key';

const remedies: readonly (readonly [RegExp, string])[] = [
  [/^Date$/, 'hold it as a string from toISOString(), or a number of milliseconds; in zod, z.iso.datetime()'],
  [/^(?:Readonly)?Map$/, 'use Record<string, T>, or an array of pairs'],
  [/^(?:Readonly)?Set$/, 'use an array'],
  [/^Promise(?:Like)?$/, 'use the type that it resolves to, as with Awaited<T>'],
  [/Buffer$|^(?:Big)?(?:Uint|Int|Float)\d+\w*Array$|^(?:Blob|File|DataView)$/, asBytes],
  [/^(?:URL|RegExp|Decimal|ObjectId)$/, 'hold it as a string'],
  [/^Error$/, 'use an object with the fields that you need, such as { message: string }'],
  [/^(?:String|Number|Boolean)$/, 'write the type in lower case'],
  [/^Object$/, 'write its fields, Record<string, unknown> or unknown'],
];

export const undefinedValue: Refusal = {
  found: 'possibly undefined',
  help: 'JSON can leave out only the field of an object; use null, or NonNullable<T>',
};

/** Why no value of the type is JSON, whatever its fields hold. It must not be a union. */
export function refusalOf(type: ts.Type, checker: ts.TypeChecker): Refusal | undefined {
  if (type.flags & ts.TypeFlags.BigIntLike) return { found: 'a bigint', help: 'hold it as a string of digits' };
  if (type.flags & ts.TypeFlags.ESSymbolLike) return { found: 'a symbol', help: 'use a string literal' };
  if (type.flags & ts.TypeFlags.NonPrimitive) {
    return { found: 'any "object"', help: 'write its fields, Record<string, unknown> or unknown' };
  }
  if (type.isNumberLiteral() && !(Math.abs(type.value) <= Number.MAX_SAFE_INTEGER)) {
    return { found: `the inexact number ${type.value}`, help: 'use number, or a string' };
  }
  const members = type.isIntersection() ? type.types : [type];
  const plain = members.find(({ flags }) => !(flags & (ts.TypeFlags.Object | ts.TypeFlags.NonPrimitive)));
  if (plain) return plain === type ? undefined : refusalOf(plain, checker);
  if (checker.isArrayLikeType(type)) return undefined;
  if (type.getCallSignatures().length + type.getConstructSignatures().length > 0) {
    return { found: 'a function', help: `${leaveOut}, or pass a name that stands for it` };
  }
  return refusalOfInstance(type, checker);
}

function refusalOfInstance(type: ts.Type, checker: ts.TypeChecker): Refusal | undefined {
  const isNamed = (type.getSymbol()?.flags ?? 0) & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface);
  const own = isNamed ? type.symbol.name : undefined;
  const isForeign = type.getSymbol()?.declarations?.some((node) => isInPackage(node.getSourceFile().fileName));
  if (own && isForeign && /^(?:File|Blob)$/.test(own)) return { found: withArticle(own), help: asBytes };

  const isMapped = type.flags & ts.TypeFlags.Object && (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Mapped;
  for (const property of checker.getPropertiesOfType(type)) {
    const [node] = property.declarations ?? [];
    if (!node) continue;
    const owner = ts.isInterfaceDeclaration(node.parent) || ts.isClassLike(node.parent) ? node.parent : undefined;
    const name = own ?? owner?.name?.text;
    // An Error has no methods, but its fields are not enumerable.
    const isError = !isMapped && owner?.name?.text === 'Error' && isInLibrary(node);
    const trait = isError ? 'is an Error' : traitOf(node, property.name);
    if (!trait) continue;
    const isBuiltIn = isInPackage(node.getSourceFile().fileName);
    const help = remedies.find(([names]) => isBuiltIn && names.test(isError ? 'Error' : (name ?? '')))?.[1];
    if (name && help) return { found: withArticle(name), help };
    return {
      found: `${name ? withArticle(name) : 'an object'} with ${trait}`,
      help: 'use a type with only its data, such as an interface or Pick<T, "field">',
    };
  }
  return undefined;
}

/** What keeps a member from being data. */
function traitOf(node: ts.Declaration, property: string): string | undefined {
  const name = quote(ts.getNameOfDeclaration(node)?.getText() ?? property);
  if (ts.isMethodDeclaration(node) || ts.isMethodSignature(node)) return `the method ${name}`;
  // The getter of an object literal is enumerable, and is how zod writes a recursive type.
  if (ts.isAccessor(node) && ts.isClassLike(node.parent)) return `the accessor ${name}`;
  const isHidden = ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier;
  return isHidden || name.startsWith('"#') ? `the private field ${name}` : undefined;
}

function withArticle(name: string): string {
  return `${/^[AEIO]/i.test(name) ? 'an' : 'a'} ${name}`;
}
