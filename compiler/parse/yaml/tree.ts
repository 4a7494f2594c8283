import { isAlias, isMap, isScalar, type ParsedNode, type Scalar as ParsedScalar, type YAMLMap } from 'yaml';
import { didYouMean, quote } from '../../../runtime/data/words.js';
import { type Problem, problem, type Report } from '../../diagnostics/catalogue.js';
import type { Span } from '../../model/source.js';
import type { Scalar } from '../../model/value.js';
import { fileLimits, tooDeep, tooManyAliases } from './limits.js';
import { isEmpty, type YamlEntry, type YamlNode, type YamlScalar } from './node.js';
import { losesSpelling } from './spelling.js';

export class PastLimit extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

interface Anchored {
  readonly node: YamlNode;
  readonly size: number;
  readonly height: number;
}

/** A long text counts as several nodes, or a few aliases could repeat gigabytes. */
const charactersPerNode = 1000;

/** Turns the YAML library's documents of one file into nodes. */
export class TreeBuilder {
  /** The values of repeated keys. */
  readonly dropped: Span[] = [];
  /** An anchor is `undefined` while its node is being built. */
  private readonly anchors = new Map<string, Anchored | undefined>();
  private size = 0;
  private aliased = 0;
  private deepest = 0;

  constructor(
    private readonly file: string,
    private readonly text: string,
    /** The values that fell into a trap, by their start. */
    private readonly lost: ReadonlyMap<number, Span>,
    private readonly report: Report,
  ) {}

  document(root: ParsedNode): YamlNode {
    this.anchors.clear();
    return this.node(root, 0);
  }

  private node(parsed: ParsedNode, depth: number, isItem = false): YamlNode {
    const span = { file: this.file, start: parsed.range[0], end: parsed.range[1] };
    if (isAlias(parsed)) return this.alias(parsed.source, span, depth);
    const { size, deepest } = this;
    if (parsed.anchor) this.anchors.set(parsed.anchor, undefined);
    this.deepest = 0;
    this.reach(isScalar(parsed) ? depth : depth + 1, span);
    this.size += 1;

    let node: YamlNode;
    if (isScalar(parsed)) node = this.scalar(parsed, span);
    else if (isMap(parsed)) node = this.map(parsed, span, depth + 1, isItem);
    else node = { kind: 'list', items: parsed.items.map((item) => this.node(item, depth + 1, true)), span };

    if (parsed.anchor) this.anchors.set(parsed.anchor, { node, size: this.size - size, height: this.deepest - depth });
    this.deepest = Math.max(deepest, this.deepest);
    return node;
  }

  private scalar(parsed: ParsedScalar.Parsed, span: Span): YamlNode {
    const lost = this.lost.get(span.start);
    if (lost) return { kind: 'invalid', span: lost };
    const source = this.text.slice(span.start, span.end);
    const value = parsed.value as Scalar;
    this.size += Math.floor(source.length / charactersPerNode);
    return { kind: 'scalar', value, text: typeof value === 'string' ? value : parsed.source, source, span };
  }

  private alias(name: string, span: Span, depth: number): YamlNode {
    const target = this.anchors.get(name);
    if (!target) {
      const help = didYouMean(name, this.anchors.keys()) ?? 'an anchor stands before its aliases, in the same document';
      this.report(
        'yaml-alias',
        span,
        this.anchors.has(name)
          ? { message: `the alias ${quote(`*${name}`)} stands inside its own anchor` }
          : { message: `there is no anchor ${quote(`&${name}`)}`, help },
      );
      return { kind: 'invalid', span };
    }
    this.size += target.size;
    this.aliased += target.size;
    if (this.aliased > fileLimits.aliasedNodes)
      throw new PastLimit(problem('file-limit', span, { limit: tooManyAliases }));
    this.reach(depth + target.height, span);
    return target.node;
  }

  private reach(depth: number, span: Span): void {
    if (depth > fileLimits.depth) throw new PastLimit(problem('file-limit', span, { limit: tooDeep }));
    this.deepest = Math.max(this.deepest, depth);
  }

  /** A map's own keys win over merged ones, and of two merged maps the earlier wins. */
  private map(parsed: YAMLMap.Parsed, span: Span, depth: number, isItem: boolean): YamlNode {
    const taken = new Set<Scalar>();
    const all: { entry: YamlEntry; merged: boolean }[] = [];
    let whole = true;
    let repeats = 0;
    for (const pair of parsed.items) {
      const key = this.node(pair.key, depth);
      if (depth === 1 && key.kind === 'scalar' && opensNextDocument(key.text, taken)) {
        this.report('yaml-duplicate-key', key.span, { key: key.text, opensDocument: true });
        this.dropped.push({ ...span, start: key.span.start });
        break;
      }
      const written = pair.value && this.node(pair.value, depth);
      const value = written && !isEmpty(written) ? written : emptyAt(key.span);
      if (key.kind !== 'scalar') {
        if (key.kind !== 'invalid') this.report('yaml-syntax', key.span, complexKey);
        whole = false;
      } else if (key.source === '<<') {
        for (const source of value.kind === 'list' ? value.items : [value]) {
          if (source.kind === 'map') for (const entry of source.entries) all.push({ entry, merged: true });
          else if (source.kind !== 'invalid') this.report('yaml-alias', key.span, notMergeable);
          whole &&= source.kind === 'map';
        }
      } else if (taken.has(identityOf(key))) {
        // One forgotten "-" repeats every key that two items share.
        if (++repeats === 1 || !isItem) this.report('yaml-duplicate-key', key.span, { key: key.text });
        this.dropped.push(value.span);
        // Which of the two items each other key belongs to is not known.
        if (isItem && key.value === all[0]?.entry.key.value) whole = false;
      } else {
        taken.add(identityOf(key));
        all.push({ entry: { key, value }, merged: false });
      }
    }
    const entries: YamlEntry[] = [];
    for (const { entry, merged } of all) {
      if (!merged || !taken.has(identityOf(entry.key))) entries.push(entry);
      taken.add(identityOf(entry.key));
    }
    return whole ? { kind: 'map', entries, span } : { kind: 'invalid', span };
  }
}

/** `1.1` and `1.10` are two keys, since a key is read as text. */
function identityOf(key: YamlScalar): Scalar {
  return losesSpelling(key) ? key.text : key.value;
}

/** Whether a `---` was forgotten before this key, so that the keys from here on are another document's. */
function opensNextDocument(key: string, taken: ReadonlySet<Scalar>): boolean {
  return taken.has(key) && (key === 'workflow' ? taken.has('steps') : key === 'test' && taken.has('cases'));
}

function emptyAt(span: Span): YamlScalar {
  return { kind: 'scalar', value: null, text: '', source: '', span };
}

const complexKey = { message: 'a key must be text, not a list or a map', help: 'an expression is written ${ name }' };
const notMergeable = { message: '"<<" merges only maps', help: 'write "<<: *anchor", or "<<: [*one, *other]"' };
