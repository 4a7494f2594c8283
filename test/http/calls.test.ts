import { Command } from 'commander';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { operatingCommands } from '../../runtime/cli/commands.js';
import { routeOf } from '../../runtime/client/calls/call.js';
import { calls, rows } from '../../runtime/client/calls/table.js';
import { reportingOutages } from '../../runtime/engines/delegated/outage.js';
import { remoteEngine } from '../../runtime/engines/remote/engine.js';
import { openApiDocument } from '../../runtime/http/openapi/document.js';
import { generated } from '../client/project.js';
import { served } from './served.js';

// As if Decided were also taken by key, and were a request too.
const withEveryCall = ({ events, ...version }) => ({
  ...version,
  events: events.map((event) => ({ ...event, isKeyed: true })),
  requests: events,
});
const workflows = generated.api.workflows.map(({ name, versions }) => ({
  name,
  versions: versions.map(withEveryCall),
}));
const document = openApiDocument(workflows, '', false);
const time = '2031-02-03T04:05:06.000Z';

/** A value for a parameter: as it is checked, and as a command takes it. It needs escaping wherever it may. */
function sample(name, { schema, parser }) {
  if (name === 'workflow') return ['Approval', 'Approval'];
  if (name === 'wait') return [1500];
  if (parser === 'duration') return [90_000, '1m30s'];
  if (parser === 'json' || name === 'orStart') return [{ n: [name] }, JSON.stringify({ n: [name] })];
  if (parser === 'time') return [name === 'startAt' ? time : Date.parse(time), time];
  if (parser === 'statuses') return [['Failed', 'Stalled'], 'failed,Stalled'];
  if (parser === 'texts') return [['total>=1,&=%2F'], 'total>=1,&=%2F'];
  if (parser === 'count') return [7, '7'];
  const text = schema.enum?.[0] ?? `${name} /?&=%2F$&`;
  return [text, text];
}

function samples(call, isWanted = (_name, _parameter) => true) {
  const wanted = Object.entries(call.parameters).filter(([name, parameter]) => isWanted(name, parameter));
  return Object.fromEntries(wanted.map(([name, parameter]) => [name, sample(name, parameter)[0]]));
}

const answer = { status: 'Replied', events: [], instances: [] };

/** Stands in for the row's `serve`, to see what reaches it. */
function watch(call) {
  const serve = vi.spyOn(call, 'serve').mockResolvedValue(answer);
  onTestFinished(() => serve.mockRestore());
  return () => serve.mock.calls.map(([request]) => request);
}

const dashed = (name) => name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);

describe.each(rows)('the row %s', (name, call) => {
  test('has a remote call, which brings each parameter to its route', async () => {
    const { url } = await served();
    const requests = watch(call);
    const engine = remoteEngine(url);
    expect(await engine.calls[name](samples(call))).toEqual(
      200 in call.responses || !(204 in call.responses) ? answer : undefined,
    );
    expect(requests()).toEqual([samples(call)]);
  });

  test('gives the same in a batch', async () => {
    const { url } = await served();
    const requests = watch(call);
    const engine = remoteEngine(url);
    const answers = await Promise.all([1, 2].map(() => engine.calls[name](samples(call))));
    expect(answers).toEqual([1, 2].map(() => (200 in call.responses || !(204 in call.responses) ? answer : undefined)));
    expect(requests()).toEqual([samples(call), samples(call)]);
  });

  test('has an OpenAPI entry with its parameters and responses', () => {
    const { method, path } = routeOf(call);
    const own = path.replace(/^\/workflows\/\{workflow\}(?=\/)|^(?=\/instances)/, '/workflows/Approval');
    const item = document.paths[`/api${own.replace(/\{(event|request)\}/, 'Decided')}`];
    const { summary, parameters = [], requestBody, responses } = item[method.toLowerCase()];
    const fields = Object.keys(requestBody?.content['application/json'].schema.properties ?? {});
    const described = [...[...item.parameters, ...parameters].map((parameter) => parameter.name), ...fields];
    const inPath = own === path ? [] : ['workflow', 'event', 'request'];
    const expected = Object.keys(call.parameters).filter((key) => !inPath.includes(key));
    expect(described.sort()).toEqual(expected.sort());
    expect(summary).toBe(call.summary);
    expect(Object.keys(responses)).toEqual([...Object.keys(call.responses), '4XX', 'default']);
  });

  if (call.command) {
    test('has a command, which brings each argument and flag to its route', async () => {
      const { url, client } = await served();
      await client.Approval.start({ order: '1' }, { id: sample('id', { schema: {} })[0] });
      const requests = watch(call);
      const entry = operatingCommands.find((command) => command.name === dashed(name));
      const command = new Command(entry.name).exitOverride();
      (await entry.load()).define(command);
      const words = Object.entries(call.parameters).flatMap(([key, parameter]) => {
        const [, text] = sample(key, parameter);
        return parameter.argument ? [text] : parameter.flag ? [`--${dashed(key)}`, text] : [];
      });
      const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
      await command.parseAsync([...words, '--url', url, '--json'], { from: 'user' }).finally(() => write.mockRestore());
      // A request is sent with the time that is left.
      const left = name === 'ask' && { timeout: expect.closeTo(90_000, -5) };
      expect(requests()).toMatchObject([{ ...samples(call, (_, { argument, flag }) => argument ?? flag), ...left }]);
    });
  }

  if (call.handle) {
    test('has a method on a handle, which takes its arguments and then its options', async () => {
      const requests = watch(call);
      const { arguments: names = [], options = [] } = call.handle;
      const { id, ...values } = samples(call);
      const handle = generated.createClient(remoteEngine('http://localhost')).Approval.get(id);
      await handle[name](
        ...names.map((key) => values[key]),
        samples(call, (key) => options.includes(key)),
      );
      expect(requests()).toMatchObject([
        samples(call, (key) => ['id', 'workflow', ...names, ...options].includes(key)),
      ]);
    });
  }
});

test('an engine that keeps its own instances refuses by name a row that it lacks', async () => {
  rows.push(['rewind', calls.retry]);
  onTestFinished(() => void rows.pop());
  await expect(reportingOutages({ name: 'Temporal' }).rewind({ id: 'x' })).rejects.toMatchObject({
    name: 'NotSupported',
    message: 'Temporal does not support rewind.',
  });
});

test('the calls of a handle reach the engine in the order in which they were made', async () => {
  const order = [];
  const { limits } = remoteEngine('http://localhost');
  const engine = { limits, raise: async () => order.push('raise'), control: async (_, action) => order.push(action) };
  const handle = generated.createClient(engine).Approval.get('x');
  const made = [handle.raise('Poked'), handle.cancel(), handle.raise('Poked')];
  expect(order).toEqual(['raise', 'cancel', 'raise']);
  await Promise.all(made);
});
