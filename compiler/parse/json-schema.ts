import { quote } from '../../runtime/data/words.js';
import type { Problem } from '../diagnostics/catalogue.js';
import { bundleOf, wasRefused } from '../json-schema/bundle.js';
import { below, type Place, SchemaDocument } from '../json-schema/document.js';
import { SchemaFiles } from '../json-schema/files.js';
import { itemsOf, memberOf, withoutAnnotations } from '../json-schema/keywords.js';
import { joined, type NormalSchema, normalise, type Surroundings } from '../json-schema/normalise.js';
import { resolveReference, type Unresolved } from '../json-schema/references.js';
import { nodeAt } from '../json-schema/text.js';
import { formatMeantBy, isKnownFormat, isKnownKeyword, keywordMeantBy } from '../json-schema/values.js';
import { invalidType } from '../model/invalid.js';
import type { Span } from '../model/source.js';
import type { JsonSchema, Keywords, Type } from '../model/type.js';
import { isFrozenFile, type Reading } from './reading.js';
import { keepsSpelling } from './value.js';
import { toPlain, type YamlNode } from './yaml/node.js';

/** The value of `$jsonSchema`: a schema, or a reference to one. */
export function parseJsonSchema(node: YamlNode, reading: Reading): Type {
  const { span } = node;
  const schema = holdsInvalid(node) ? undefined : new SchemaReader(node, reading).read();
  return schema === undefined ? invalidType(span) : { kind: 'jsonSchema', schema, span };
}

function holdsInvalid(node: YamlNode): boolean {
  if (node.kind === 'list') return node.items.some(holdsInvalid);
  return node.kind === 'map' ? node.entries.some(({ value }) => holdsInvalid(value)) : node.kind === 'invalid';
}

class SchemaReader implements Surroundings {
  private readonly files: SchemaFiles;
  private readonly own: SchemaDocument;
  private readonly isFrozen: boolean;
  private readonly doubted = new Set<string>();
  private isSound = true;
  private mayBeBundled = true;
  private staysInPlace = true;

  constructor(
    private readonly node: YamlNode,
    private readonly reading: Reading,
  ) {
    this.files = SchemaFiles.of(reading.sources);
    this.isFrozen = isFrozenFile(reading.path);
    this.own = new SchemaDocument(reading.path, toPlain(node), this.isFrozen);
  }

  read(): JsonSchema | undefined {
    const { root } = this.own;
    const start = typeof root.value === 'string' ? resolveReference(root.value, root, this.find) : root;
    if (start && 'message' in start) this.fault(root, start.message, start.help);
    if (!start || 'message' in start) return undefined;
    const normal = normalise(start, this);
    if (!this.isSound) return undefined;
    // A frozen schema is in one of the two forms already.
    if (this.isFrozen && this.staysInPlace) return root.value as JsonSchema;
    return (this.mayBeBundled ? bundleOf(root, start, this.files) : undefined) ?? stored(normal);
  }

  readonly find = (address: string, from: Place): Place | Unresolved | undefined => {
    this.staysInPlace = false;
    const found = this.files.find(address, from);
    if (!('span' in found)) return found;
    this.reportProblem(found);
    return undefined;
  };

  fault(place: Place, message: string, help?: string): void {
    this.isSound = false;
    this.reading.report('json-schema', this.spanOf(place), { message, help });
  }

  endless(place: Place): void {
    if (!this.isFrozen) this.fault(place, 'this JSON Schema refers to itself without end');
  }

  inspect(place: Place, schema: Keywords): void {
    if (this.isFrozen) return;
    this.mayBeBundled &&= !wasRefused(schema);
    for (const keyword of Object.keys(schema).filter((each) => !isKnownKeyword(each)))
      this.doubt(below(place, keyword), 'keyword', keyword, keywordMeantBy);
    const { format } = schema;
    if (typeof format === 'string' && !isKnownFormat(format))
      this.doubt(below(place, 'format'), 'format', format, formatMeantBy);
    if (holdsSchemasOnly(place)) {
      const message = 'this part of an OpenAPI file is no schema, so it checks nothing';
      const span = this.node.span;
      this.reading.report('json-schema-ignored', span, {
        message,
        help: 'name a schema, as in #/components/schemas/Pet',
      });
    }
    this.checkSpelling(place, schema);
  }

  private doubt(place: Place, what: string, word: string, meantBy: (word: string) => string | undefined): void {
    if (this.doubted.has(word)) return;
    this.doubted.add(word);
    const meant = meantBy(word);
    if (!meant) return;
    const message = `JSON Schema has no ${what} ${quote(word)}, so it checks nothing`;
    this.reading.report('json-schema-ignored', this.spanOf(place), { message, help: `did you mean ${quote(meant)}?` });
  }

  /** YAML reads `01067` as a number, which is a mistake in an `enum` whose `type` does not say that it has numbers. */
  private checkSpelling(place: Place, schema: Keywords): void {
    const types = [schema.type].flat();
    const isNumeric = (types.includes('number') || types.includes('integer')) && !types.includes('string');
    if (isNumeric || (place.document !== this.own && place.document.path.endsWith('.json'))) return;
    for (const keyword of ['enum', 'const']) {
      const members = keyword === 'enum' ? itemsOf(schema.enum) : 'const' in schema ? [schema.const] : [];
      const node = members.some((member) => typeof member !== 'string') && this.nodeOf(below(place, keyword))?.value;
      if (!node) continue;
      if (!keepsSpelling(keyword === 'enum' && node.kind === 'list' ? node.items : [node], this.reading))
        this.isSound = false;
    }
  }

  private reportProblem({ span, message, help }: Problem): void {
    this.isSound = false;
    this.reading.report('json-schema', span, { message, help });
  }

  private nodeOf({ document, keys }: Place): ReturnType<typeof nodeAt> | undefined {
    const file = document === this.own ? undefined : this.files.open(document.path);
    const tree = file ? 'tree' in file && file.tree() : this.node;
    return tree ? nodeAt(tree, keys) : undefined;
  }

  private spanOf(place: Place): Span {
    const found = this.nodeOf(place);
    return (found?.key ?? found?.value ?? this.node).span;
  }
}

/** Every key of the whole file, or of a response, would pass for an annotation. */
function holdsSchemasOnly({ document, keys, value }: Place): boolean {
  if (!document.isOpenApi) return false;
  if (keys.length === 0) return memberOf(value, 'openapi') !== undefined;
  return /^components(?:\/\w+|\/(?:responses|requestBodies|parameters)\/[^/]+)?$/.test(keys.join('/'));
}

/** Each type is frozen with all that it reaches, and most of a large API is prose. */
const mostCharactersDescribed = 200_000;

function stored(normal: NormalSchema): JsonSchema {
  const whole = joined(normal);
  return JSON.stringify(whole).length > mostCharactersDescribed ? withoutAnnotations(whole) : whole;
}
