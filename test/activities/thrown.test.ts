import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { outcomeOfResult, outcomeOfThrow } from '../../runtime/activities/outcome.js';
import { describeDetails } from '../../runtime/cli/instances/wording.js';
import { causeLines } from '../../runtime/data/causes.js';
import { DatalessError, DeclaredError } from '../../runtime/data/declared-error.js';
import { WorkflowFailed } from '../../runtime/data/errors.js';
import { judging } from '../../runtime/data/format-1.js';
import { sizeOf } from '../../runtime/data/json.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { validatorsOf } from '../data/support.js';
import { freePort } from '../support/free-port.js';

const { Field } = await validatorsOf({ Field: '{ field: string }' });
const errors = [{ name: 'Refused', data: Field }, { name: 'Locked' }];
const report = (thrown: unknown) => outcomeOfThrow({ name: 'pull' }, thrown, errors, defaultLimits).error;
const errorWith = (message: string, fields: object) => Object.assign(new Error(message), fields);
const fail = () => {
  throw new Error('not loaded');
};

describe('an error', () => {
  it('keeps its causes, its members, its code and its plain fields', () => {
    const members = [errorWith('first', { code: 7, cause: 'a text' }), new RangeError('second')];
    const thrown = errorWith('outer', { code: 'E1', status: 503, id: 7n, cause: new AggregateError(members, 'all') });
    expect(report(thrown)).toMatchObject({
      name: 'ActivityFailed',
      message: 'outer',
      cause: {
        name: 'Error',
        code: 'E1',
        stack: thrown.stack,
        fields: { status: 503, id: '7' },
        cause: {
          name: 'AggregateError',
          message: 'all',
          errors: [{ message: 'first', code: 7, cause: { message: 'a text' } }, { name: 'RangeError' }],
        },
      },
    });
  });

  it('keeps the members that are held by name', () => {
    const errors = { email: new Error('taken'), password: new Error('too short') };
    expect(report(errorWith('invalid', { errors })).cause.errors).toMatchObject([
      { message: 'taken' },
      { message: 'too short' },
    ]);
  });

  it('keeps what only looks like a credential', () => {
    const fields = { keyword: 'required', author: 'ada', passengers: 3, bypass: true, certain: false };
    const hidden = { accesstoken: 'a', sslKey: 'a', auth_header: 'a', DB_PASS: 'a', passwordhash: 'a' };
    const message = 'https://x.example:8080?e=a@b.c';
    const { cause } = report(errorWith(message, { ...fields, ...hidden }));
    expect([cause.message, cause.fields]).toEqual([message, fields]);
  });

  it('keeps an error that stands in a field', () => {
    expect(report(errorWith('outer', { original: new Error('inner') })).cause.errors).toMatchObject([
      { message: 'inner' },
    ]);
  });

  it('tells why a fetch failed', async () => {
    const thrown = await fetch(`http://127.0.0.1:${await freePort()}`).catch((error) => error);
    expect(report(thrown)).toMatchObject({ message: 'fetch failed', cause: { cause: { code: 'ECONNREFUSED' } } });
  });

  it('ends a cycle', () => {
    const outer = new Error('outer');
    outer.cause = errorWith('inner', { cause: outer, errors: [outer] });
    expect(report(outer).cause.cause).toEqual({
      name: 'Error',
      message: 'inner',
      stack: expect.any(String),
      omitted: 1,
    });
  });

  it('keeps the end of a long chain, and counts what it leaves out', () => {
    const thrown = Array.from({ length: 99 }).reduce((cause) => new Error('wrapper', { cause }), new Error('root'));
    const lines = causeLines(report(thrown).cause, 0);
    expect(lines).toHaveLength(10);
    expect(lines.slice(-2)).toEqual(['    (91 more of its causes and members are not kept)', 'caused by Error: root']);
  });

  it('is bounded, and keeps its frames behind a long message', () => {
    const long = 'x'.repeat(100_000);
    const fields = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`f${index}`, long]));
    const large = () => errorWith(long, { ...fields, code: long });
    const error = report(Object.assign(large(), { errors: Array.from({ length: 40 }, large), cause: large() }));
    expect(sizeOf(error)).toBeLessThan(80_000);
    expect(error.cause).toMatchObject({ stack: expect.stringContaining('thrown.test.ts'), omitted: 26, cause: {} });
    const endless = () => ({
      message: 'again',
      get cause() {
        return endless();
      },
    });
    expect(sizeOf(report(endless()))).toBeLessThan(1000);
  });

  it('leaves out the credentials that a client hangs on it', () => {
    const headers = { Authorization: 'Bearer s3cret' };
    const hung = {
      config: { headers },
      headers,
      apiKey: 's3cret',
      cardPin: 's3cret',
      otp: 's3cret',
      url: '/?k=s3cret',
      _header: 's3cret',
      cmd: 's3cret',
    };
    const response = { status: 401, ...hung };
    const thrown = errorWith('no postgres://ada:s3cret@db/x', { ...hung, response, cause: { response }, status: 401 });
    expect(JSON.stringify(report(thrown))).not.toContain('s3cret');
    expect(report(thrown)).toMatchObject({
      message: 'no postgres://ada:[password]@db/x',
      cause: { fields: { status: 401 }, cause: { message: '{ response: { status: 401 } }' } },
    });
  });
});

const { proxy: revoked, revoke } = Proxy.revocable({}, {});
revoke();

it.each([
  ['a text', 'oops', 'oops', {}],
  ['null', null, 'null', {}],
  ['a BigInt', 7n, '7n', {}],
  ['a symbol', Symbol('s'), 'Symbol(s)', {}],
  ['a plain object', { code: 4, why: { text: 'no' } }, "{ code: 4, why: { text: 'no' } }", { code: 4 }],
  ['a Response', new Response(null, { status: 404 }), '{ status: 404 }', {}],
  ['a DOMException', new DOMException('late', 'TimeoutError'), 'late', { name: 'TimeoutError', code: 23 }],
  [
    'an error of another realm',
    runInNewContext('new TypeError("a", { cause: new Error("b") })'),
    'a',
    { name: 'TypeError', cause: { message: 'b' } },
  ],
  ['an object whose getters throw', new Proxy({ a: 1 }, { get: fail }), '{ a: undefined }', {}],
  ['a revoked proxy', revoked, '{}', {}],
])('%s that is thrown stays readable', (_, thrown, message, cause) => {
  const expected = { name: 'ActivityFailed', message, cause: { name: 'Error', message, ...cause } };
  expect(report(thrown)).toMatchObject(expected);
  const result = {
    get field() {
      throw thrown;
    },
  };
  expect(outcomeOfResult({ name: 'pull', output: Field }, result, defaultLimits).error).toMatchObject(expected);
});

describe('a declared error', () => {
  it.each([
    ['missing', {}, 'InvalidData', 'does not fit its type'],
    ['not JSON', { value: { field: 1n } }, 'InvalidData', 'field is a BigInt'],
    ['too large', { value: { field: 'x'.repeat(3e6) } }, 'LimitExceeded', 'payloadBytes'],
    ['unreadable', { get: fail }, 'InvalidData', 'not loaded'],
  ])('whose data is %s keeps its message and its stack', (_, data, name, why) => {
    const thrown = Object.defineProperty(errorWith('total is empty', { name: 'Refused', code: 'E1' }), 'data', data);
    const error = report(thrown);
    expect(error).toMatchObject({ name, cause: { name: 'Refused', code: 'E1', stack: thrown.stack } });
    expect(error.message).toMatch(new RegExp(`${why}.*total is empty`));
  });

  it('drops the unknown fields of its data, and has no cause unless it was given one', () => {
    expect(report(errorWith('no', { name: 'Refused', data: { field: 'a', row: 7n } }))).toEqual({
      name: 'Refused',
      message: 'no',
      data: { field: 'a' },
    });
  });

  it('keeps the cause that its class is given', () => {
    const options = { cause: new Error('inner') };
    const cause = { cause: { message: 'inner' } };
    const refused = Object.assign(new DeclaredError({ field: 'a' }, 'no', options), { name: 'Refused' });
    expect(report(refused)).toMatchObject({ name: 'Refused', data: { field: 'a' }, cause });
    for (const locked of [new DatalessError('no', options), new DatalessError(null, 'no', options)]) {
      expect(report(Object.assign(locked, { name: 'Locked' }))).toMatchObject({ name: 'Locked', message: 'no', cause });
    }
  });
});

describe('as text', () => {
  const members = [errorWith('refused', { code: 'E2', port: 1 })];
  const error = { ...report(errorWith('outer', { code: 'E1', cause: new AggregateError(members) })), step: 'pull' };
  const line = 'outer (code E1); caused by AggregateError; including Error: refused (code E2)';

  it('follows the message on a line', () => {
    expect(new WorkflowFailed('a', 'Failed', error).message).toBe(`Instance "a" failed with ActivityFailed: ${line}`);
    expect(describeDetails({ error })).toBe(`error="ActivityFailed at step pull: ${line}"`);
  });

  it('has a line for each error, with its frames below it', () => {
    const frame = expect.stringMatching(/^ +at .*thrown\.test\.ts/);
    expect(causeLines(error.cause, 1)).toEqual([
      ...['Error: outer (code E1)', frame, 'caused by AggregateError', frame],
      ...['  including Error: refused (code E2)', '      {"port":1}', frame],
    ]);
  });

  it('shows a cause as format 1 stored it', () => {
    expect(causeLines({ name: 'Error', stack: 'Error: down\n    at pull' })).toEqual(['Error: down', '    at pull']);
  });
});

describe.each([
  ['', {}],
  ['properties: { id: { type: string } }, ', { id: 'x' }],
])('a result whose closed type has patterns (%#)', async (properties, own) => {
  const schema = `{ type: object, ${properties}patternProperties: { '^a': { type: string } }, additionalProperties: false }`;
  const { Patterned } = await validatorsOf({ Patterned: `{ $jsonSchema: ${schema} }` });
  const outcomeOf = (result: object) => outcomeOfResult({ name: 'pull', output: Patterned }, result, defaultLimits);

  it('loses the fields that match none, and is judged by the others', () => {
    expect(outcomeOf({ ...own, ab: 's', z: 1n, y: 1 }).output).toEqual({ ...own, ab: 's' });
    expect(outcomeOf({ ...own, ab: 1n }).error.name).toBe('InvalidData');
  });

  it('keeps them in a turn of format 1', () => {
    expect(judging(true, () => Patterned.trim({ y: 1 }))).toEqual({ y: 1 });
  });
});
