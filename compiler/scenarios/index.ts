import { formatDuration } from '../../runtime/data/duration.js';
import type { Status } from '../../runtime/data/status.js';
import { listOf } from '../../runtime/data/words.js';
import type { Case, Expectation, ExpectedCall, ScriptLine } from '../../runtime/testing/scenario/case.js';
import { type Problem, reportTo } from '../diagnostics/catalogue.js';
import { declaresSchemas } from '../json-schema/files.js';
import type { Project } from '../model/project.js';
import { type Sources, shownPath, textsOf } from '../model/sources.js';
import { Notes } from '../parse/notes.js';
import { fieldOf, isNull, type YamlNode } from '../parse/yaml/node.js';
import { readYaml } from '../parse/yaml/read.js';
import { actionKeys, readAction } from './actions.js';
import { readAsk, readPublish } from './messages.js';
import { readMocks } from './mocks.js';
import { Reader } from './reader.js';
import { checkShape } from './shape.js';
import { checkSpelling } from './spelling.js';

/** The cases of a project that has compiled, so that its files are known to be YAML. */
export function parseScenarios(sources: Sources, project: Project): { cases: Case[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const notes = new Notes(textsOf(sources));
  const namespaces = [project.current, ...project.released.map((release) => release.namespace)];
  const reader = new Reader(reportTo(problems), (span) => notes.placeOf(span), namespaces);

  const paths = [...sources.files].flatMap(([path, text]) => (declaresSchemas(path, text) ? [] : path)).sort();
  const documents = paths.flatMap(
    (path) => readYaml(shownPath(sources, path), sources.files.get(path) ?? '').documents,
  );
  const scenarios = documents.filter((root) => fieldOf(root, 'test') && checkShape(root, reader.report));
  for (const root of scenarios) checkSpelling(root, project.current, reader.report);
  return { cases: scenarios.flatMap((root) => readCases(root, reader)), problems };
}

function readCases(root: YamlNode, reader: Reader): Case[] {
  const workflow = reader.tested(root);
  const sharedMocks = readMocks(fieldOf(root, 'mocks'), reader);
  return reader.items(root, 'cases').map((node) => {
    const stopAt = reader.duration(node, 'stopAt');
    const expect = fieldOf(node, 'expect');
    return {
      workflow,
      name: reader.text(node, 'name') ?? '',
      place: reader.placeOf(node.span),
      id: reader.text(node, 'id'),
      input: reader.json(fieldOf(node, 'input') ? node : root, 'input'),
      mocks: new Map([...sharedMocks, ...readMocks(fieldOf(node, 'mocks'), reader)]),
      script: reader.items(node, 'script').flatMap((line) => readLine(line, workflow, stopAt, reader) ?? []),
      stopAt,
      expect: expect && readExpectation(expect, reader),
    };
  });
}

/** The keys that each kind of line takes, besides `at` and `instance`. */
const lineKeys = {
  raise: ['raise', 'with', 'eventId', 'refused'],
  ask: ['ask', 'with', 'requestId', 'timeout', 'reply', 'error', 'data', 'taken', 'refused'],
  publish: ['publish', 'key', 'with', 'workflow', 'eventId', 'keep', 'delivered', 'deliveredTo', 'refused'],
  action: ['action', ...actionKeys, 'refused'],
  start: ['start', 'id', 'with', 'refused'],
  pauseQueue: ['pauseQueue'],
  resumeQueue: ['resumeQueue'],
  expect: ['expect'],
};

function readLine(node: YamlNode, tested: string, stopAt: number | undefined, reader: Reader): ScriptLine | undefined {
  const kinds = Object.keys(lineKeys) as (keyof typeof lineKeys)[];
  const kind = kinds.find((key) => fieldOf(node, key));
  const subject = kind && fieldOf(node, kind);
  const help = `a line has one of ${listOf(kinds, 'and')}`;
  if (!kind || !subject) {
    reader.report('missing-key', node.span, { key: 'raise', owner: 'a line of a script', help });
    return undefined;
  }
  const foreign = Object.values(lineKeys).map((keys) => keys.filter((key) => !lineKeys[kind].includes(key)));
  const [, ...own] = lineKeys[kind];
  const ownHelp = own.length > 0 ? `it takes ${listOf(own, 'and')}` : help;
  for (const key of new Set(foreign.flat())) {
    reader.forbid(node, [key], `beside "${kind}"`, Object.hasOwn(lineKeys, key) ? help : ownHelp);
  }

  const at = reader.duration(node, 'at') ?? 0;
  if (stopAt !== undefined && at > stopAt) {
    const expected = `no later than "stopAt" (${formatDuration(stopAt)})`;
    reader.report('wrong-value', node.span, { subject: '"at"', expected, found: formatDuration(at) });
  }
  const text = (key: string): string | undefined => reader.text(node, key);
  const line = { place: reader.placeOf(node.span), at, instance: text('instance'), refused: text('refused') };
  switch (kind) {
    case 'raise':
      return { ...line, kind, event: text(kind) ?? '', with: reader.json(node, 'with'), eventId: text('eventId') };
    case 'ask':
      return { ...line, ...readAsk(node, tested, reader) };
    case 'publish':
      return { ...line, ...readPublish(node, tested, reader) };
    case 'action':
      return { ...line, ...readAction(node, tested, reader) };
    case 'start':
      return {
        ...line,
        kind,
        workflow: reader.declared('workflow', subject),
        id: text('id'),
        with: reader.json(node, 'with'),
      };
    case 'pauseQueue':
    case 'resumeQueue':
      reader.forbid(node, ['instance'], `beside "${kind}"`, 'a queue is paused for every instance');
      return { ...line, kind, queue: reader.declared('queue', subject) };
    case 'expect':
      return { ...line, kind, expect: readExpectation(subject, reader) };
  }
}

function readExpectation(node: YamlNode, reader: Reader): Expectation {
  const stage = fieldOf(node, 'stage');
  return {
    place: reader.placeOf(node.span),
    status: reader.text(node, 'status') as Status | undefined,
    stage: stage && isNull(stage) ? null : reader.text(node, 'stage'),
    output: reader.json(node, 'output'),
    state: reader.json(node, 'state'),
    error: reader.json(node, 'error'),
    waitingFor: reader.json(node, 'waitingFor'),
    elapsed: reader.duration(node, 'elapsed'),
    calls: fieldOf(node, 'calls') && reader.items(node, 'calls').map((call) => readCall(call, reader)),
  };
}

function readCall(node: YamlNode, reader: Reader): ExpectedCall {
  const entry = node.kind === 'map' ? node.entries[0] : undefined;
  return { activity: reader.declared('activity', entry?.key ?? node), input: entry && reader.data(entry.value) };
}
