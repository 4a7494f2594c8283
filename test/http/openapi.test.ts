import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect, test } from 'vitest';
import { memory } from 'wfc/testing';
import { until } from '../client/project.js';
import { build } from '../support/build.js';
import { served } from './served.js';

/** Says why a value does not fit the schema at a place in the document. */
function checkerOf(document) {
  const ajv = addFormats(new Ajv2020({ strict: false })).addSchema(document, 'api');
  return (place: (string | number)[], value: unknown) => {
    const tokens = [...place, 'content', 'application/json', 'schema'].map((token) =>
      String(token).replaceAll('/', '~1'),
    );
    const validate = ajv.getSchema(`api#/${tokens.map(encodeURIComponent).join('/')}`);
    return validate(value) ? 'fits' : ajv.errorsText(validate.errors);
  };
}

test('a validator accepts the document', async () => {
  const { body } = await (await served()).call('GET', '/api/openapi.json');
  expect(await new Validator().validate(body)).toEqual({ valid: true });
  const ids = JSON.stringify(body).match(/"operationId":"[^"]*"/g);
  expect(new Set(ids).size).toBe(ids.length);
});

test("it carries each workflow's own types", async () => {
  const check = checkerOf((await (await served()).call('GET', '/api/openapi.json')).body);
  const request = (path, body) => check(['paths', `/api/workflows/${path}`, 'post', 'requestBody'], body);
  const order = (sku) => ({ input: { order: 'a', lines: [{ sku: 's', parts: [{ sku }] }] } });
  expect(request('Approval/instances', order('p'))).toBe('fits');
  expect(request('Approval/instances', order(1))).toMatch(/sku must be string/);
  expect(request('Approval/instances', { input: { order: 'a', colour: 'red' } })).toMatch(/additional/);
  expect(request('Approval/instances/{id}/events/Decided', { payload: {} })).toMatch(/approved/);
  expect(request('Shipment/instances', { input: { parcel: 'p' } })).toBe('fits');
  const result = ['paths', '/api/workflows/Approval/instances/{id}/result', 'get', 'responses', 200];
  expect(check(result, { status: 'Completed', output: 'yes' })).toMatch(/must be boolean/);
});

test('real responses fit it', async () => {
  const { call, client } = await served({ activities: { charge: () => Promise.reject(new Error('down')) } });
  const document = (await call('GET', '/api/openapi.json')).body;
  const check = checkerOf(document);
  const fits = async (method, path, id, status, body?, query = '') => {
    const answer = await call(method, path.replace(/\{\w+\}/, id) + query, body);
    expect(answer.status, path).toBe(status);
    const place = status < 400 ? ['paths', path, method, 'responses', status] : ['components', 'responses', 'Refused'];
    if (status === 204) expect(document.paths[path][method].responses).toHaveProperty('204');
    else expect(check(place, answer.body), `${path} of ${id}`).toBe('fits');
  };

  const approvals = '/api/workflows/Approval/instances';
  for (const id of ['waiting', 'done', 'stopped']) await fits('post', approvals, '', 201, { id, input: { order: id } });
  await fits('post', approvals, '', 201, { id: 'pending', input: { order: 'p' }, startAt: '2099-01-01T00:00:00Z' });
  await fits('post', approvals, '', 400, { input: { order: 'a', lines: [{}] } });
  await fits('post', `${approvals}/{id}/events/Poked`, 'waiting', 204);
  await fits('post', `${approvals}/{id}/events/Decided`, 'done', 204, { payload: { approved: true } });
  await fits('post', `${approvals}/{id}/cancel`, 'stopped', 204, { reason: 'no' });
  await client.Payment.start({ card: 'c' }, { id: 'failed' });
  await until(client.Approval.get('waiting'), { waitingFor: [{ kind: 'event' }] });

  for (const id of ['done', 'stopped']) await fits('get', `${approvals}/{id}/result`, id, 200);
  await fits('get', `${approvals}/{id}/result`, 'waiting', 202, undefined, '?wait=0');
  await fits('get', '/api/instances/{id}/result', 'failed', 200);
  await fits('get', '/api/instances/{id}', 'failed', 200);
  await fits('get', '/api/instances/{id}', 'nobody', 404);
  for (const id of ['pending', 'waiting', 'done', 'stopped']) {
    for (const rest of ['', '/history', '/details']) await fits('get', `${approvals}/{id}${rest}`, id, 200);
  }
  for (const path of [approvals, '/api/instances']) await fits('get', path, '', 200, undefined, '?limit=3');
  for (const path of ['/api/counts', '/api/workflows', '/api/workflows/{workflow}'])
    await fits('get', path, 'Shipment', 200);
  await fits('post', '/api/batch', '', 200, '{"call": "count"}\n{"call": "cancel"}');
  await fits('get', '/api/definitions', '', 200);
  const { fingerprint } = (await call('GET', '/api/definitions')).body.definitions.at(-1);
  await fits('get', '/api/definitions/{fingerprint}', fingerprint, 200);
  for (const unknown of ['0123456789abcdef', '%00']) await fits('get', '/api/definitions/{fingerprint}', unknown, 404);
});

test('names in other scripts, and schemas with references of their own, make a valid document', async () => {
  const { load } = await build({
    'workflow.yaml': `
workflow: 注文$
input: Größe
output: Status
types:
  Status: [open, closed]
  Größe: { $ref?: string, tree: Tree }
  Tree: { $jsonSchema: tree.json }
events:
  paid-in.full: Größe
steps:
  - wait: paid-in.full
  - return: open
`,
    'tree.json': JSON.stringify({
      $id: 'https://example.com/tree',
      type: 'object',
      properties: { leaf: { $ref: '#/$defs/a~1leaf' }, below: { $ref: '#' } },
      $defs: { 'a/leaf': { type: 'integer', minimum: 1 } },
    }),
  });
  const handler = (await load('http')).createHandler(memory(), { hosts: ['localhost'] });
  const document = await (await handler(new Request('http://localhost/api/openapi.json'))).json();
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
  const place = ['paths', `/api/workflows/${encodeURIComponent('注文$')}/instances`, 'post', 'requestBody'];
  const check = checkerOf(document);
  expect(check(place, { input: { $ref: 'a', tree: { below: { leaf: 1 } } } })).toBe('fits');
  expect(check(place, { input: { $ref: 1, tree: {} } })).toMatch(/\$ref must be string/);
  expect(check(place, { input: { tree: { below: { leaf: 0 } } } })).toMatch(/leaf must be >= 1/);
});

test('definitions that share a version number keep their own types', async () => {
  const definition = (head: string, field: string) =>
    `${head}\nworkflow: Pay\ntypes: { Receipt: { ${field}: integer } }\noutput: Receipt\nsteps: [return: { ${field}: 1 }]`;
  const { load } = await build({
    'pay.yaml': definition('version: 2', 'current'),
    'released/Pay.v1.yaml': definition('', 'released'),
    'released/Pay.v1.recovered.yaml': definition('x-release: { recovered: true }', 'recovered'),
  });
  const handler = (await load('http')).createHandler(memory(), { hosts: ['localhost'] });
  const check = checkerOf(await (await handler(new Request('http://localhost/api/openapi.json'))).json());
  const result = ['paths', '/api/workflows/Pay/instances/{id}/result', 'get', 'responses', 200];
  const fits = (field: string) => check(result, { status: 'Completed', output: { [field]: 1 } }) === 'fits';
  expect(['current', 'released', 'recovered', 'other'].map(fits)).toEqual([true, true, true, false]);
});
