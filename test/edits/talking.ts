/** Requests and keyed waits, in some programs. They draw apart, and so leave the rest of a seed's program as it is. */
import type { Random } from '../simulation/random.js';
import type { Data } from './definitions.js';
import type { Scope, StepWriter } from './step-writer.js';
import { code } from './values.js';
import { type Request, startTime } from './world.js';

/** `main` takes requests and published events, and asks `peer`. */
export function addTalk(main: Data, peer: Data, writer: StepWriter): void {
  const { values } = writer;
  const { random } = values;
  for (const workflow of [main, peer]) {
    const scope = { workflow: workflow.workflow, depth: 2, variables: [] };
    workflow.requests = { Quote: { input: 'Signal', output: 'Receipt' }, Peek: { output: 'Receipt' } };
    workflow.handlers = { ...workflow.handlers, Peek: [{ reply: 'Peek', with: receipt(writer, 'state.count') }] };
    const parts = workflow === main ? [answering, waitingByKey, asking] : [answering];
    // Early, so that callers and askers come in time.
    for (const part of parts) workflow.steps.splice(0, 0, ...part(writer, scope));
  }
  main.events.Paid = 'Signal';
  if (random.chance(0.5)) main.steps.unshift({ sleep: '1s' });
}

export function randomTalk(random: Random): Request[] {
  return Array.from({ length: random.between(3, 6) }, (_, index): Request => {
    const at = startTime + random.between(1, 9000);
    const data = { tag: `r${index}`, n: random.between(0, 2) };
    const name = random.pick(['Quote', 'Quote', 'Peek', 'Paid']);
    if (name === 'Paid') return { at, publish: name, key: `k${random.between(0, 1)}`, data };
    return { at, ask: name, data: name === 'Peek' ? null : data };
  });
}

function receipt({ values }: StepWriter, n: string): Data | string {
  return values.random.chance(0.3) ? code('{ ...input, id: uuid() }') : { id: code(values.text()), n: code(n) };
}

function answering(writer: StepWriter, scope: Scope): Data[] {
  const { values } = writer;
  const { random } = values;
  const as = values.name('request');
  const refusal = { reply: 'Quote', error: 'Declined', data: { tag: values.draw() } };
  const work = { ...writer.call(scope), ...(random.chance(0.5) && { catch: [refusal] }) };
  const steps = [{ wait: 'Quote', as }, work, { reply: 'Quote', with: receipt(writer, `${as}.n`) }];
  const block = random.chance(0.6) ? { do: steps } : { forEach: values.name('item'), in: [1, 2], do: steps };
  return [{ ...block, timeout: '4s', catch: [values.recordError(), ...(random.chance(0.3) ? [{ ...refusal }] : [])] }];
}

function waitingByKey({ values }: StepWriter): Data[] {
  const as = values.name('result');
  const wait = values.random.pick(['Paid', ['Paid', 'Stop']]);
  return [
    { wait, key: `k${code('input.n % 2')}`, as, timeout: '2s', onTimeout: [] },
    values.record(`JSON.stringify(${as})`),
  ];
}

function asking(writer: StepWriter, scope: Scope): Data[] {
  const { values } = writer;
  const { random } = values;
  const as = random.chance(0.6) && values.name('result');
  const ask = {
    ...(random.chance(0.8) ? { ask: 'Quote', with: { tag: values.draw(), n: 1 } } : { ask: 'Peek' }),
    workflow: 'Peer',
    to: 'peer',
    orStart: code('input'),
    ...(as && { as }),
    ...(random.chance(0.3) && { retry: { attempts: 2, only: ['RequestFailed', 'Declined'] } }),
    ...(random.chance(0.3) && { compensate: [writer.call(scope)] }),
    timeout: random.pick(['500ms', '1s', '3s']),
    catch: [values.recordError()],
  };
  return [ask, ...(as ? [values.record(`JSON.stringify(${as})`)] : [])];
}
