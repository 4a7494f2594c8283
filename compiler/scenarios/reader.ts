import { parseDuration } from '../../runtime/data/duration.js';
import type { Json } from '../../runtime/data/json.js';
import { closest, quote } from '../../runtime/data/words.js';
import type { Report } from '../diagnostics/catalogue.js';
import type { Namespace } from '../model/project.js';
import type { Span } from '../model/source.js';
import { isExact } from '../parse/value.js';
import { fieldOf, toPlain, type YamlNode } from '../parse/yaml/node.js';

const lists = { workflow: 'workflows', activity: 'activities', queue: 'queues' } as const;

type Kind = keyof typeof lists;

/** Reads the fields of a scenario that fits its schema, and reports what the schema cannot know. */
export class Reader {
  private lacksWorkflow = false;

  constructor(
    readonly report: Report,
    readonly placeOf: (span: Span) => string,
    readonly namespaces: readonly Namespace[],
  ) {}

  text(map: YamlNode, key: string): string | undefined {
    const node = fieldOf(map, key);
    return node?.kind === 'scalar' ? node.text : undefined;
  }

  /** Plain data: only mocks may hold expressions, so `${` is text here. */
  json(map: YamlNode, key: string): Json | undefined {
    const node = fieldOf(map, key);
    return node && this.data(node);
  }

  data(node: YamlNode): Json {
    this.checkNumbers(node);
    return toPlain(node) as Json;
  }

  duration(map: YamlNode, key: string): number | undefined {
    const node = fieldOf(map, key);
    if (node?.kind !== 'scalar') return undefined;
    const millis = parseDuration(node.text);
    if (millis === undefined) {
      const expected = 'a duration, such as 90s or 1h30m';
      this.report('wrong-value', node.span, { subject: quote(key), expected, found: quote(node.text) });
    }
    return millis ?? 0;
  }

  flag(map: YamlNode, key: string): boolean | undefined {
    return this.json(map, key) as boolean | undefined;
  }

  items(map: YamlNode, key: string): readonly YamlNode[] {
    const node = fieldOf(map, key);
    return node?.kind === 'list' ? node.items : [];
  }

  /** Begins a scenario, and gives the workflow that it tests. */
  tested(root: YamlNode): string {
    this.lacksWorkflow = false;
    const name = this.declared('workflow', fieldOf(root, 'test'));
    this.lacksWorkflow = !this.namesOf('workflow').includes(name);
    return name;
  }

  /** The name of a declared workflow, activity or queue. */
  declared(kind: Kind, node: YamlNode | undefined): string {
    if (node?.kind !== 'scalar') return '';
    const { text: name, span } = node;
    const known = this.namesOf(kind);
    // What a missing workflow declared is missing with it, so only a slip is a mistake of its own.
    const followsOn = this.lacksWorkflow && closest(name, known) === undefined;
    if (!known.includes(name) && !followsOn) this.report('scenario-name', span, { kind, name, known });
    return name;
  }

  /** Whether it is declared, and in no version with `progress`. */
  lacksProgress(activity: string): boolean {
    const declared = this.namespaces.flatMap(({ activities }) =>
      activities.filter(({ name }) => name.value === activity),
    );
    return declared.length > 0 && !declared.some(({ progress }) => progress);
  }

  /** Reports each of `keys` that the map has. */
  forbid(map: YamlNode, keys: readonly string[], place: string, help: string): void {
    for (const { key } of map.kind === 'map' ? map.entries : []) {
      if (keys.includes(key.text)) this.report('misplaced-key', key.span, { key: key.text, place, help });
    }
  }

  private namesOf(kind: Kind): string[] {
    return this.namespaces.flatMap((namespace) => namespace[lists[kind]]?.map(({ name }) => name.value) ?? []);
  }

  private checkNumbers(node: YamlNode): void {
    if (node.kind === 'scalar') isExact(node, this.report);
    else if (node.kind === 'list') for (const item of node.items) this.checkNumbers(item);
    else if (node.kind === 'map') for (const { value } of node.entries) this.checkNumbers(value);
  }
}
