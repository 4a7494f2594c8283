import type { QueueDeclaration } from '../../model/project.js';
import type { GeneratedFile } from '../origin.js';
import { block, type Doc, join, list } from '../printer/doc.js';
import { fieldName, jsDoc, json, stringLiteral } from '../printer/literals.js';
import { Module } from '../printer/module.js';
import type { SourceOutput } from '../source-output.js';
import { render } from '../templates.js';
import type { Unit } from '../unit.js';
import type { Needs } from './activities-file.js';

/** The queues that one source declares, and the queues of the functions that it asks for. */
export interface SourceQueues {
  readonly queues: QueueDeclaration[];
  /** By activity. `undefined` stands for a version of it that runs in no queue. */
  readonly uses: Map<string, Set<string | undefined>>;
}

/** Only the sources that have either, in the order of their paths. `place` makes the output for a file. */
export function queuesOf(
  current: Unit,
  needs: ReadonlyMap<SourceOutput, Needs>,
  place: (file: string) => SourceOutput,
): Map<SourceOutput, SourceQueues> {
  const byPrefix = new Map<string, [SourceOutput, SourceQueues]>();
  const queuesIn = (output: SourceOutput): SourceQueues => {
    const entry = byPrefix.get(output.prefix) ?? [output, { queues: [], uses: new Map() }];
    byPrefix.set(output.prefix, entry);
    return entry[1];
  };
  const { queues = [] } = current.namespace;
  for (const queue of queues) queuesIn(place(queue.name.span.file)).queues.push(queue);

  const declared = new Set<string | undefined>(queues.map(({ name }) => name.value));
  for (const [output, { functions }] of needs) {
    for (const [activity, versions] of functions) {
      // What the current definitions say of an activity holds for its frozen versions too.
      const own = current.activities.get(activity);
      const named = (own ? [own] : versions).map(({ declaration }) => declaration.queue?.name.value);
      const names = new Set(named.map((name) => (declared.has(name) ? name : undefined)));
      if ([...names].some(Boolean)) queuesIn(output).uses.set(activity, names);
    }
  }
  return new Map([...byPrefix].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry));
}

export function queuesFile(output: SourceOutput, { queues, uses }: SourceQueues): GeneratedFile {
  const module = new Module(output.pathOf('queues'), ['queues', 'Queues', 'QueueOf']);
  const useCode = ([activity, names]: [string, Set<string | undefined>]): Doc => {
    const members = [...names].map((name) => (name === undefined ? 'false' : stringLiteral(name)));
    return [fieldName(activity), ': ', join(' | ', members), ';'];
  };
  return render('source-queues', module, {
    source: output.source,
    QueueDeclaration: module.helperType('QueueDeclaration'),
    body: list(queues.map(({ name, settings }) => json({ name: name.value, ...settings }))),
    names: block(queues.map(({ name, description }) => [jsDoc(description), fieldName(name.value), ': true;'])),
    uses: block([...uses].map(useCode)),
  });
}
