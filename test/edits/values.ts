import { Random } from '../simulation/random.js';
import type { Data } from './definitions.js';

export const code = (expression: string): string => `\${ ${expression} }`;

/** Each throws for some of the inputs below. */
const throwing = ['String(JSON.parse(input.text))', 'input.items[1]!.toFixed()'];
const draws = ['uuid()', 'String(random())'];

/** An input of every workflow. Its text, address and duration are often not what the expressions take them for. */
export function randomInput(random: Random): Data {
  return {
    tag: `t${random.between(0, 9)}`,
    n: random.between(0, 5),
    round: 0,
    mail: random.pick(['ada@example.com', ' ada@example.com']),
    text: random.pick(['7', '[1]', 'seven']),
    wait: random.pick(['2s', '700ms', 'soon']),
    items: [3, 1, 2].slice(0, random.pick([1, 2, 3, 3])),
    note: 'only Main knows this field',
  };
}

/** The value without the wording of the errors that have been recorded in it. */
export function withoutWording<Value>(value: Value): Value {
  let text = JSON.stringify(value);
  while (/«[^«»]*»/.test(text)) text = text.replace(/«[^«»]*»/g, '');
  return JSON.parse(text);
}

/** Random values that fit wherever a workflow's `input` and `state` are in scope. */
export class Values {
  /** For queues, progress and lists of policies. It draws apart, so that they leave the rest of a seed's program as it is. */
  readonly aside: Random;

  constructor(
    readonly random: Random,
    private readonly prefix = '',
    private count = 0,
  ) {
    this.aside = new Random(JSON.stringify(random));
  }

  /** A name that no other has. */
  name(stem: string): string {
    return `${stem}${this.prefix}${++this.count}`;
  }

  /** An expression that gives a string. */
  text(variables: readonly string[] = []): string {
    const { random } = this;
    if (variables.length > 0 && random.chance(0.3)) return `String(JSON.stringify(${random.pick(variables)}))`;
    const steady = ['input.tag', 'now()', 'String(state.count)', 'String(workflow.stepCount)'];
    const groups = { steady, draws, throwing, keys: ['Object.keys(state.who).join()'] };
    return random.pick(groups[random.weighted({ steady: 4, draws: 4, throwing: 1, keys: 1 })]);
  }

  template(variables: readonly string[] = []): string {
    return `${this.name('text')} ${code(this.text(variables))}`;
  }

  draw(): string {
    return code(this.random.pick(draws));
  }

  throwing(): string {
    return this.random.pick(throwing);
  }

  condition(): string {
    const { random } = this;
    if (random.chance(0.1)) return `${this.throwing()}.length > 0`;
    return random.pick([
      `input.n % 2 === ${random.between(0, 1)}`,
      `input.n > ${random.between(0, 2)}`,
      'random() < 0.7',
      'state.count % 2 === 0',
      'Object.keys(state.who).length < 2',
    ]);
  }

  duration(): string {
    const { random } = this;
    if (random.chance(0.65)) return random.pick(['0s', '100ms', '500ms', '1s', '1s', '2s', '3s', '8s']);
    return random.pick([code('input.wait'), `${code('Math.ceil(random() * 3000)')}ms`, `${code(throwing[1])}s`]);
  }

  time(): string {
    const from = this.random.pick(['now()', 'workflow.startedAt']);
    return code(`addTime(${from}, ${this.random.pick(["'1s'", "'4s'", "'9s'", 'input.wait'])})`);
  }

  /** The input of an activity. Its `site` tells which step of the YAML made a call, whatever that step's id. */
  job(variables: readonly string[] = []): Data | string {
    const { random } = this;
    const site = this.name('site');
    if (random.chance(0.15)) return code(`{ ...input, site: '${site}' }`);
    return {
      site,
      ...(random.chance(0.5) && { detail: this.template(variables) }),
      ...(random.chance(0.2) && { to: code(random.pick(['input.mail', 'input.mail.trim()'])) }),
    };
  }

  /** With `isFixed`, for an activity's own policy, which cannot read an instance. */
  retry(isFixed = false): Data {
    const { aside } = this;
    const policy = this.policy(isFixed);
    if (aside.chance(0.6)) return policy;
    const others: Data[] = Array.from({ length: aside.between(0, 2) }, () => ({
      ...new Values(aside).policy(isFixed),
      only: [aside.pick(['Declined', 'InvalidData', 'Error', 'AttemptTimeout'])],
    }));
    return others.toSpliced(aside.between(0, others.length), 0, policy);
  }

  /** The `queue` of an activity or a workflow, whose input has the text `field`. */
  queue(field: string): Data | string {
    const { aside } = this;
    if (aside.chance(0.4)) return 'open';
    const priority = aside.pick([1, code(`input.${field}.length`)]);
    return { name: aside.pick(['open', 'keyed']), key: code(`input.${field}`), ...(aside.chance(0.5) && { priority }) };
  }

  /** For a call of `book`, which alone has `progress`. No activity reports, so it bounds the attempt. */
  silenceTimeout(): string {
    return new Values(this.aside).duration();
  }

  private policy(isFixed: boolean): Data {
    const { random } = this;
    const duration = () => (isFixed ? random.pick(['200ms', '1s', '3s']) : this.duration());
    const computed = isFixed ? [] : [code('input.n'), code('1 + Math.floor(random() * 3)')];
    const attempts = random.pick([1, 2, 2, 3, 4, ...computed]);
    return {
      attempts,
      ...(attempts === 3 && { whenExhausted: 'fail' }),
      ...(attempts === 1 && { whenExhausted: 'hold' }),
      ...(random.chance(0.6) && { delay: duration() }),
      ...(random.chance(0.3) && { backoff: random.pick([1, 3, ...computed]) }),
      ...(random.chance(0.3) && { maxDelay: duration() }),
      ...(random.chance(0.3) && { jitter: random.pick([0.5, 1]) }),
      ...(random.chance(0.4) && { only: ['ActivityFailed', random.pick(['Declined', 'InvalidData', 'Failed'])] }),
      ...(random.chance(0.2) && { except: ['TimeoutError'] }),
    };
  }

  recordError(): Data {
    const [data, isOwn] = ['JSON.stringify(error.data)', "error.name.startsWith('Declined')"];
    return this.record(`error.name + '«' + error.message + error.step + ${data} + '»' + (${isOwn} ? ${data} : '')`);
  }

  /** A step that adds an expression's value to `state.log`, where a changed past shows. */
  record(expression: string): Data {
    return { set: { 'state.log': code(`state.log + '|' + ${expression}`) } };
  }
}
