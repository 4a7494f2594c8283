import { Random } from '../simulation/random.js';
import { type Data, type Definitions, mark } from './definitions.js';
import { patterns } from './patterns.js';
import { StepWriter } from './step-writer.js';
import { addTalk } from './talking.js';
import { code, randomInput, Values } from './values.js';

/** `Main`, with `Child` and `Peer` if it runs them, sends to them or asks them. */
export function randomDefinitions(random: Random): Definitions {
  const talk = new Random(`${JSON.stringify(random)} talk 79`);
  const values = new Values(random);
  const writer = new StepWriter(values);
  const workflows: Record<string, Data> = { Main: workflow('Main', writer, random.between(2, 4)) };
  for (const name of writer.targets) workflows[name] = workflow(name, writer, 1);
  if (talk.chance(0.25)) {
    const talker = new StepWriter(new Values(talk, 'r'));
    workflows.Peer ??= workflow('Peer', talker, 1);
    addTalk(workflows.Main, workflows.Peer, talker);
  }
  return { shared: declarations(values), workflows };
}

export function randomHttp(values: Values): Data {
  const method = values.random.pick(['POST', 'PUT']);
  // These follow from the method, since one more draw would change the program of every seed.
  const rarer = {
    origins: [code('env.URL')],
    oauth2: { tokenUrl: `${code('env.URL')}/token`, clientId: 'wfc', clientSecret: code('secret.CLIENT') },
    responseType: 'json',
    responseCharset: 'utf-8',
  };
  return {
    method,
    ...(method === 'PUT' && rarer),
    url: `${code('env.URL')}/${values.name('path')}`,
    query: { site: code('input.site') },
    headers: { Accept: 'application/json' },
    body: code('input'),
    errors: { 402: 'Declined' },
  };
}

export function randomSchedule(random: Random): Data {
  const [timezone, overlap] = [random.pick(['UTC', 'Europe/Paris']), random.pick(['skip', 'allow'])];
  return { cron: `${random.between(0, 59)} 6 * * *`, timezone, overlap, input: randomInput(random) };
}

export function randomInstanceId(values: Values): string {
  return `${values.name('id')}-${code(values.random.pick(['input.tag', 'input.tag', values.throwing()]))}`;
}

/** Each type but `Order` lacks fields that its values carry. */
function declarations(values: Values): Data {
  const { random, aside } = values;
  const part = { tag: 'string', n: 'integer', round: 'integer', mail: 'string', text: 'string', wait: 'string' };
  const activity = () => ({
    input: 'Job',
    output: 'Receipt',
    ...(random.chance(0.3) && { retry: values.retry(true) }),
    ...(random.chance(0.2) && { attemptTimeout: '1500ms' }),
    ...(aside.chance(0.25) && { queue: values.queue('site') }),
  });
  return {
    types: {
      Order: { ...part, items: 'integer[]', note: 'string' },
      Part: { ...part, items: 'integer[]' },
      Who: { tag: 'string' },
      Job: { site: 'string', 'detail?': 'string', 'to?': 'email' },
      Receipt: { id: 'string', n: 'integer' },
      Summary: { id: 'string', n: 'integer' },
      Signal: { tag: 'string', n: 'integer' },
      Reason: { tag: 'string', 'ref?': 'string' },
      Page: { page: 'integer' },
    },
    errors: { Declined: 'Reason' },
    // No program reaches these limits, which test/simulation is for.
    queues: { open: null, keyed: { concurrency: 1000, perKey: { rate: '1000/s' } } },
    activities: {
      pay: { description: 'Pays.', ...activity(), ...(aside.chance(0.3) && { transactional: true }) },
      book: { ...activity(), progress: 'Page', ...(aside.chance(0.3) && { silenceTimeout: '1800ms' }) },
      notify: { ...activity(), http: randomHttp(values) },
    },
  };
}

function workflow(name: string, writer: StepWriter, length: number): Data {
  const { values } = writer;
  const { random } = values;
  const isMain = name === 'Main';
  const scope = { workflow: name, depth: isMain ? 1 : 2, variables: [] as string[] };
  const steps: Data[] = name === 'Peer' ? [{ wait: 'Go', timeout: '3s', onTimeout: [] }] : [];
  for (let passed = 1; passed <= length; passed++) {
    const pattern = isMain && random.chance(0.25) && random.pick(Object.values(patterns));
    const written = pattern ? pattern(writer, scope) : writer.steps(scope);
    steps.push(...written, mark(passed));
    scope.variables = [...scope.variables, ...written.flatMap((step) => step.as ?? Object.keys(step.let ?? {}))];
  }
  if (random.chance(0.05)) steps.unshift(values.record('Object.keys(state).join()'));
  // So that there is a point at which all the rest is past, and a call that shows what the variables hold.
  if (isMain) steps.push({ sleep: '5s' }, { ...writer.call(scope), catch: [] });
  steps.push(writer.return(scope));

  const outside = { ...scope, variables: [] };
  const maybe = (chance: number, keys: () => Data) => (random.chance(chance) ? keys() : {});
  const limit = () => (random.chance(0.7) ? { timeout: '12s' } : { deadline: code("addTime(now(), '12s')") });
  return {
    workflow: name,
    version: 1,
    ...maybe(0.3, () => ({ description: values.name('About ') })),
    input: isMain ? 'Order' : 'Part',
    ...(name !== 'Peer' && { output: 'Summary' }),
    ...maybe(0.3, () => ({ instanceId: randomInstanceId(values) })),
    ...maybe(isMain ? 0.3 : 0, () => ({ schedule: randomSchedule(random) })),
    ...(values.aside.chance(0.2) && { queue: values.queue('tag') }),
    // Nothing reads the last two. `Poke` makes a worker replay an instance and publish its state.
    events: { Go: 'Signal', Stop: null, Add: 'Signal', Idle: 'Signal', Poke: null },
    state: {
      log: { type: 'string', initial: random.pick(['', values.draw()]) },
      who: { type: 'Who', initial: random.chance(0.5) ? code('input') : { tag: values.draw() } },
      count: { type: 'integer', initial: 0 },
      passed: { type: 'integer', initial: 0 },
    },
    ...(name === 'Peer' && { search: { count: code('state.count') } }),
    ...maybe(isMain ? 0.7 : 0, () => ({ handlers: { Add: handler(values) } })),
    steps,
    ...maybe(0.2, () => ({ ...limit(), ...maybe(0.5, () => ({ onTimeout: [writer.return(outside)] })) })),
    ...maybe(0.2, () => ({ catch: [values.recordError(), writer.return(outside)] })),
    ...maybe(0.2, () => ({ finally: [values.record('outcome'), ...writer.cleanUp(outside)] })),
    ...maybe(0.15, () => ({ stopOnUndoFailure: true })),
  };
}

function handler(values: Values): Data[] {
  const { random } = values;
  const others = [
    { if: 'event.n > 0', set: { 'state.who': code('event') } },
    values.record('JSON.stringify(event) + uuid()'),
    { log: values.template() },
  ];
  return [{ set: { 'state.count': code('state.count + 1') } }, ...others.filter(() => random.chance(0.5))];
}
