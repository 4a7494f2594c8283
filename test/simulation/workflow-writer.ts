/**
 * Writes a random workflow. Every value that a step gives is mixed into `state.sum`, which steers later conditions and
 * goes into later calls, so that any difference between two executions spreads and shows.
 *
 * A `discard: Mark` does nothing but leave its key in history. Such marks tell the checks how far a saga got.
 */
import { type Position, positionsIn } from './positions.js';
import type { Random } from './random.js';

export interface SagaOutline {
  readonly begin: string;
  readonly end: string;
  /** The marks that stand before a jump out of it. */
  readonly exits: string[];
  readonly stopsOnFailure: boolean;
}

export interface UndoOutline {
  readonly step: string;
  readonly saga: SagaOutline;
  readonly onAttempt: boolean;
  /** The step, and the types of its events, that show the undo to be armed. */
  readonly witness: string;
  readonly types: readonly string[];
  /** Whether the witness's key ends in the number of an attempt, which the undo's does not. */
  readonly isRetried: boolean;
  /** The call that the undo begins with. */
  readonly call: string;
}

/** What the checks know of a workflow, without asking the compiler or the runtime. */
export interface Outline {
  readonly name: string;
  readonly isQueued: boolean;
  /** Whether it has requests and waits by key, as then all of its family do. */
  readonly talks: boolean;
  /** Whether some of its steps are held when they have no attempt left, as then in all of its family. */
  readonly holds: boolean;
  /** By id, where each step stands that has one. */
  readonly positions: Map<string, Position>;
  /** The events that some wait takes by key. */
  readonly keyed: string[];
  readonly undos: UndoOutline[];
  /** The waits that take any event of their name. */
  readonly plainWaits: string[];
  /** The timers that are set for a time, and not for a duration, each as its purpose and its step. */
  readonly fixedTimers: string[];
}

interface Scope {
  readonly depth: number;
  /** Numbers that an expression may read. */
  readonly numbers: readonly string[];
  /** Where an undo would be armed. */
  readonly saga?: SagaOutline;
  /** The sagas that `return` would leave, and those that `break` would. Absent where that jump is not allowed. */
  readonly toEnd?: readonly SagaOutline[];
  readonly toLoop?: readonly SagaOutline[];
  readonly isCleanUp?: boolean;
  /** It lies between the wait for one and the reply, or in an undo. */
  readonly takesNoRequest?: boolean;
}

type Step = Record<string, unknown>;

const blocks = { do: 3, saga: 5, parallel: 4, race: 4, forEach: 4, while: 2, if: 2, switch: 1 };
const waits = { call: 14, burst: 4, wait: 4, sleep: 3, waitUntil: 1, send: 2 };
const talk = { keyed: 10, keyedBurst: 2, ask: 7, serve: 10 };
const others = { discard: 1, fail: 2, throwing: 0.5, assign: 1, tell: 1 };
const errors = ['ActivityFailed', 'Declined', 'Failed', 'Timeout', 'InstanceNotFound', 'ChildStopped'];
const activities = { work: 4, patient: 3, paging: 1, metered: 2, exporting: 2, inner: 2 };
const expression = (text: string): string => `\${ ${text} }`;

/** Few, so that instances share them. */
export const eventKeys = ['k0', 'k0', 'k1'];

export class WorkflowWriter {
  readonly outline: Outline;
  private count = 0;

  constructor(
    private readonly random: Random,
    private readonly family: readonly string[],
    private readonly rank: number,
    private stepsLeft: number,
    talks: boolean,
    /** Draws what only a workflow with holds has. */
    private readonly holds: Random | undefined,
  ) {
    const isQueued = random.chance(talks ? 0.3 : 0.6);
    if (talks) this.stepsLeft += 2;
    const found = { positions: new Map(), keyed: [], undos: [], plainWaits: [], fixedTimers: [] };
    this.outline = { name: family[rank], isQueued, talks, holds: holds !== undefined, ...found };
  }

  write(queue: object): Step {
    const workflow = this.workflow(queue);
    for (const [id, position] of positionsIn(workflow)) this.outline.positions.set(id, position);
    return workflow;
  }

  private workflow(queue: object): Step {
    const { random, outline } = this;
    const saga = this.newSaga();
    const scope: Scope = { depth: 0, numbers: ['input.n', 'total'], saga, toEnd: [saga] };
    const steps = [this.mark(saga.begin), { let: { total: 0 } }];
    // Many runs end early, so one of each stands near the start.
    const early = outline.talks
      ? random.pick([
          ['serve', 'keyed'],
          ['keyed', 'serve'],
        ])
      : [];
    for (const kind of early) {
      steps.push(...(random.chance(0.4) ? this.step(scope) : []), ...this.step(scope, kind));
      if (random.chance(0.25)) steps.push(this.jump('continueAsNew', scope));
    }
    // So that most failures have something to undo.
    if (this.holds) steps.push(...this.plainCall('charge', saga));
    while (this.stepsLeft > 0) steps.push(...this.step(scope));
    if (this.holds) steps.push(...this.plainCall('ship'));
    const outside: Scope = { depth: 2, numbers: ['input.n'] };
    const lastWords = (): Step[] => [...this.steps(outside), { return: expression('state.sum') }];
    const request = { input: 'Letter', output: 'Receipt' };
    const schedule = { cron: '* * * * *', input: { token: 'tick', key: 0, n: 1, rounds: 0 } };
    return {
      workflow: outline.name,
      version: 1,
      description: `Number ${this.rank + 1} of its family`,
      input: 'Order',
      output: 'integer',
      ...(random.chance(0.15) && { instanceId: `${outline.name}-\${ input.n % 3 }` }),
      ...(outline.isQueued && { queue }),
      ...(this.rank === 2 && { schedule: { ...schedule, overlap: random.pick(['skip', 'allow']) } }),
      events: {
        Ask: 'Letter',
        Tell: 'Letter',
        Nudge: 'Letter',
        Mark: null,
        ...(outline.talks && { Paid: 'Letter', Voided: 'Letter' }),
      },
      ...(outline.talks && { requests: { Quote: request, Count: request } }),
      state: { sum: { type: 'integer', initial: expression('input.n') }, nudges: { type: 'integer', initial: 0 } },
      ...(outline.name.endsWith('11') && {
        search: { token: expression('input.token'), nudges: `n${expression('state.nudges')}` },
      }),
      handlers: {
        Nudge: [
          { set: { 'state.nudges': expression('state.nudges + 1') } },
          this.mix(random.chance(0.2) ? 'event.n === 0 ? 0.5 : event.n' : 'event.n'),
        ],
        ...(outline.talks && {
          Count: [
            this.mix(random.chance(0.2) ? 'event.n === 0 ? 0.5 : event.n' : 'event.n'),
            this.reply('Count', 'event'),
          ],
        }),
      },
      steps: [...steps, this.mark(saga.end), { return: expression('state.sum + total') }],
      ...(saga.stopsOnFailure && { stopOnUndoFailure: true }),
      ...(random.chance(0.15) && { timeout: this.duration(4), ...(random.chance(0.5) && { onTimeout: lastWords() }) }),
      ...(random.chance(0.15) && { catch: lastWords() }),
      ...(random.chance(0.15) && { finally: this.cleanUp(outside, 'outcome.length') }),
    };
  }

  private steps(outer: Scope): Step[] {
    const scope = { ...outer, depth: outer.depth + 1 };
    const length = this.stepsLeft > 0 ? this.random.between(1, 2) : 1;
    return Array.from({ length }, () => this.step(scope)).flat();
  }

  private step(scope: Scope, given?: string): Step[] {
    const { random } = this;
    const isSmall = this.stepsLeft-- <= 0 || scope.depth > 2;
    const kind =
      given ??
      random.weighted<string>({
        ...waits,
        ...(this.outline.talks && { ...talk, ...(scope.takesNoRequest && { serve: 0 }) }),
        ...others,
        ...(!isSmall && blocks),
        ...(this.rank < 2 && { run: 4 }),
        ...(scope.toEnd && { return: 0.7, continueAsNew: 1 }),
        ...(scope.toLoop && { break: 2, continue: 2 }),
      });
    if (['return', 'continueAsNew', 'break', 'continue'].includes(kind)) return [this.jump(kind, scope)];
    if (kind in others) return [this.other(kind, scope)];

    const id = this.name(kind);
    const step = { id, ...(kind in blocks ? this.block(kind, scope) : this.waiting(kind, id, scope)) };
    if (kind === 'if' || kind === 'switch') return [step];
    this.modify(step, kind, scope);
    if ('sleepUntil' in step) this.outline.fixedTimers.push(`sleep ${id}`);
    if ('deadline' in step) this.outline.fixedTimers.push(`timeout ${id}`);
    const givesValue = ['call', 'wait', 'keyed', 'ask', 'run', 'race'].includes(kind) || 'collect' in step;
    if (kind === 'serve') return [step, this.mark(`${id}After`)];
    if (!givesValue) return [step];
    if (kind === 'call') return [{ ...step, as: id }, ...this.receipt(id), this.mix(`${id}?.n ?? 0`)];
    return [{ ...step, as: id }, this.mix(`JSON.stringify([${id}]).length`)];
  }

  /** With an undo in `saga`, if that is given. Later steps do not depend on its result, so a retry may take the same way. */
  private plainCall(id: string, saga?: SagaOutline): Step[] {
    const work = { call: 'work', with: { key: 0, n: expression('state.sum') } };
    const call = `${id}Undo`;
    const types = ['ActivityCompleted'];
    if (saga) this.outline.undos.push({ step: id, saga, onAttempt: false, witness: id, types, isRetried: false, call });
    const step = { id, ...work, as: id, ...(saga && { compensate: [{ id: call, ...work }] }) };
    return [this.mayHold(step, saga ? 0.2 : 0.5), ...this.receipt(id)];
  }

  /** Leaves in history the number of the call whose result the step gave, and then a mark. */
  private receipt(id: string): Step[] {
    return this.holds ? [{ stage: `Got \${ ${id}?.call ?? 0 }` }, this.mark(`${id}Got`)] : [];
  }

  private mayHold(step: Step, probability: number): Step {
    if (!this.holds?.chance(probability)) return step;
    const policies = [step.retry ?? { attempts: this.holds.between(1, 2), delay: '10ms' }].flat() as Step[];
    policies.at(-1).whenExhausted = 'hold';
    step.retry ??= policies[0];
    return step;
  }

  private waiting(kind: string, id: string, scope: Scope): Step {
    const { random, family, rank } = this;
    const order = (): Step => ({
      token: expression('uuid()'),
      key: this.ownKeyOrHigher(),
      n: expression(this.number(scope)),
      rounds: 0,
    });
    switch (kind) {
      case 'call':
        return this.call(scope);
      case 'burst': {
        const item = this.name('item');
        const call = {
          id: this.name('call'),
          ...this.call(scope, random.pick(['metered', 'exporting', 'inner']), item),
        };
        return {
          forEach: item,
          in: expression(`range(${random.between(3, 6)})`),
          concurrency: 'all',
          do: [this.mayHold(call, 0.6)],
        };
      }
      case 'wait': {
        if (random.chance(0.3)) return { wait: ['Ask', 'Tell'], where: 'event.data.n % 4 !== 1' };
        if (random.chance(0.3)) return { wait: 'Ask', where: 'event.n % 2 === state.nudges % 2' };
        this.outline.plainWaits.push(id);
        return { wait: random.pick(['Ask', 'Tell']) };
      }
      case 'keyed': {
        const wait = random.pick(['Paid', 'Paid', 'Voided', ['Paid', 'Voided']]);
        this.outline.keyed.push(...[wait].flat());
        return { wait, key: random.pick(['k0', 'k0', 'k${ input.key % 2 }', 'k${ state.sum % 2 }']) };
      }
      case 'keyedBurst': {
        const wait = {
          id: this.name('keyed'),
          ...this.waiting('keyed', id, scope),
          timeout: this.duration(4),
          onTimeout: [],
        };
        return { forEach: this.name('item'), in: expression('range(3)'), concurrency: 'all', do: [wait] };
      }
      case 'serve':
        return { do: [this.mark(this.name('begin')), ...this.serve(`${id}Wait`, scope), this.mark(this.name('end'))] };
      case 'waitUntil':
        return { waitUntil: random.pick(['state.nudges > 0', 'state.sum % 2 === 0']) };
      case 'sleep':
        if (random.chance(0.3)) return { sleepUntil: this.time() };
        return { sleep: random.chance(0.15) ? random.pick(['0s', '30d']) : this.duration() };
      case 'ask':
      case 'send': {
        const to = random.between(kind === 'ask' ? Math.min(rank + random.between(0, 1), 2) : 0, 2);
        return {
          [kind]: random.pick(kind === 'ask' ? ['Quote', 'Quote', 'Count'] : ['Ask', 'Tell', 'Nudge']),
          workflow: family[to],
          to: to === rank && (kind === 'send' || random.chance(0.5)) ? expression('workflow.id') : `${family[to]}-0`,
          with: { id: expression('uuid()'), n: expression(this.number(scope)) },
          ...(to > rank && random.chance(0.8) && { orStart: order() }),
        };
      }
      default: {
        const child = family[random.between(rank + 1, 2)];
        return {
          run: child,
          with: order(),
          ...(random.chance(0.2) && { instanceId: `${child}-1` }),
          ...(random.chance(0.2) && { detach: true }),
        };
      }
    }
  }

  /** Takes a request, does some work and replies. No jump may come in between. A mark follows the block. */
  private serve(id: string, outer: Scope): Step[] {
    const { random } = this;
    const scope = { ...outer, toEnd: undefined, toLoop: undefined, takesNoRequest: true };
    const wait = {
      id,
      wait: 'Quote',
      as: id,
      ...((outer.isCleanUp || random.chance(0.2)) && { timeout: this.duration(4) }),
    };
    const work = (): Step[] => (random.chance(0.75) ? this.steps(scope) : []);
    const reply = this.reply('Quote', id);
    switch (random.pick(['plain', 'plain', 'where', 'list', 'branch', 'catch', 'race'])) {
      case 'where':
        return [{ ...wait, where: 'event.n % 2 === state.nudges % 2' }, ...work(), reply];
      case 'list': {
        const cases = { Quote: [...work(), this.reply('Quote', `${id}.data`)], Tell: [this.mix(`${id}.data.n`)] };
        return [
          { ...wait, wait: ['Quote', 'Tell'] },
          { switch: expression(`${id}.name`), cases },
        ];
      }
      case 'branch':
        return [wait, { parallel: { one: [...work(), reply], two: this.steps(scope) } }];
      case 'catch': {
        const refusal = { reply: 'Quote', error: 'Refused', data: { id: expression(`${id}.id`) } };
        return [wait, { do: [...this.steps(scope), reply], catch: [refusal] }];
      }
      case 'race': {
        const held = this.name('held');
        const one = [wait, { set: { [held]: { id: expression(`${id}.id`) } } }];
        const two = [{ sleep: this.duration(4) }, { fail: 'Nobody asked' }];
        return [{ let: { [held]: { id: '' } } }, { race: { one, two } }, ...work(), this.reply('Quote', held)];
      }
      default:
        this.outline.plainWaits.push(id);
        return [wait, ...work(), reply];
    }
  }

  /** It names the payload that it answers, so that a reply to the wrong caller shows. */
  private reply(request: string, payload: string): Step {
    const id = expression(`${payload}.id`);
    const reply = { reply: request, with: { id, n: expression('state.sum') } };
    if (this.random.chance(0.5)) return reply;
    // biome-ignore lint/suspicious/noThenProperty: it is a key of the language.
    return { if: 'state.sum % 3 === 0', then: [{ reply: request, error: 'Refused', data: { id } }], else: [reply] };
  }

  private call(scope: Scope, activity: string = this.random.weighted(activities), item = '0'): Step {
    const { random } = this;
    const input = random.chance(0.3)
      ? { n: expression('workflow.stepCount'), id: expression('uuid()') }
      : { n: expression(`${this.number(scope)} + ${item}`), at: expression('now()') };
    const key = activity === 'inner' ? this.ownKeyOrHigher(item) : expression(`(state.sum + ${item}) % 2`);
    const isLong = activity === 'paging' || activity === 'exporting';
    return {
      call: activity,
      with: { key, ...input },
      ...(random.chance(0.1) && { attemptTimeout: '150ms' }),
      ...(isLong && random.chance(0.3) && { silenceTimeout: '3s' }),
    };
  }

  /** So that no two instances can each have the key that the other needs, which no engine could resolve. */
  private ownKeyOrHigher(item = '0'): string {
    return expression(this.random.chance(0.5) ? 'input.key' : `input.key + (state.sum + ${item}) % 2`);
  }

  private block(kind: string, scope: Scope): Step {
    const { random } = this;
    const branches = (): Step =>
      Object.fromEntries(['one', 'two', 'three'].slice(0, random.pick([2, 2, 3])).map((n) => [n, this.steps(scope)]));
    switch (kind) {
      case 'do':
        return { do: [this.mark(this.name('begin')), ...this.steps(scope), this.mark(this.name('end'))] };
      case 'saga': {
        const saga = this.newSaga();
        const { toEnd, toLoop } = scope;
        const inner = { ...scope, saga, toEnd: toEnd && [...toEnd, saga], toLoop: toLoop && [...toLoop, saga] };
        const steps = [this.mark(saga.begin), ...this.steps(inner), ...this.steps(inner), this.mark(saga.end)];
        return { saga: steps, ...(saga.stopsOnFailure && { stopOnUndoFailure: true }) };
      }
      case 'forEach': {
        const [item, index] = [this.name('item'), this.name('index')];
        return {
          forEach: item,
          in: expression(random.pick(['range(2)', 'range(state.sum % 4)', 'chunk(range(5), 2).map((c) => c.length)'])),
          index,
          concurrency: random.pick([1, 2, 'all', expression('1 + state.sum % 2')]),
          do: this.steps({ ...scope, numbers: [...scope.numbers, item, index], toLoop: [] }),
          ...(random.chance(0.5) && { collect: expression(`${item} + state.sum`) }),
        };
      }
      case 'while': {
        const round = this.name('round');
        const body = [{ set: { [round]: expression(`${round} + 1`) } }, ...this.steps({ ...scope, toLoop: [] })];
        const loop = [{ let: { [round]: 0 } }, { while: `${round} < 2`, do: body }];
        return { do: [this.mark(this.name('begin')), ...loop, this.mark(this.name('end'))] };
      }
      case 'if':
        // biome-ignore lint/suspicious/noThenProperty: it is a key of the language.
        return { if: this.condition(2, scope), then: this.steps(scope), else: this.steps(scope) };
      case 'switch':
        return {
          switch: expression("['a', 'b', 'c'][state.sum % 3] ?? 'c'"),
          cases: { a: this.steps(scope), b: [] },
          else: this.steps(scope),
        };
      default:
        return { [kind]: branches() };
    }
  }

  private other(kind: string, scope: Scope): Step {
    const { random } = this;
    switch (kind) {
      case 'discard':
        return random.pick([{ discard: ['Ask', 'Tell'] }, { discard: 'Ask', where: 'event.n > 3' }]);
      case 'fail': {
        const declared = { error: 'Declined', data: { n: expression('state.sum') } };
        return { fail: 'No', ...(random.chance(0.4) && declared), if: this.condition(3, scope) };
      }
      case 'throwing':
        return this.mix(`'x'.repeat(state.sum % 4 - 1).length`);
      case 'assign':
        if (scope.isCleanUp || !scope.numbers.includes('total')) return this.mix('Math.floor(random() * 100)');
        return { set: { total: expression('total + Math.floor(random() * 100)') } };
      default:
        return random.pick([{ log: expression('uuid()') }, { stage: 'At ${ state.sum }' }]);
    }
  }

  private jump(kind: string, scope: Scope): Step {
    const mark = this.name('exit');
    for (const saga of (kind === 'break' || kind === 'continue' ? scope.toLoop : scope.toEnd) ?? []) {
      saga.exits.push(mark);
    }
    const again = {
      token: expression('uuid()'),
      key: expression('input.key'),
      n: expression('state.sum'),
      rounds: expression('input.rounds - 1'),
    };
    const jump = { return: { return: expression('state.sum') }, continueAsNew: { continueAsNew: again } }[kind] ?? kind;
    return {
      if: kind === 'continueAsNew' ? 'input.rounds > 0' : this.condition(2, scope),
      // biome-ignore lint/suspicious/noThenProperty: it is a key of the language.
      then: [this.mark(mark), jump],
    };
  }

  private modify(step: Step, kind: string, scope: Scope): void {
    const { random } = this;
    const handling = { ...scope, depth: scope.depth + 1 };
    const waitsForOthers = kind === 'wait' || kind === 'keyed' || kind === 'waitUntil';
    if (random.chance(0.08)) step.if = random.pick([this.condition(2, scope), "patched('later')"]);
    if (random.chance(0.05)) step.stage = `In ${step.id}`;
    if (!waitsForOthers && kind !== 'sleep' && random.chance(0.2)) {
      const policy = {
        attempts: random.between(2, 3),
        delay: random.pick(['0s', '30ms', '300ms']),
        ...random.pick([
          {},
          { jitter: 0.5, backoff: 1.5 },
          { only: errors },
          { except: ['TimeoutError'], maxDelay: '400ms' },
        ]),
      };
      step.retry = random.chance(0.25) ? [{ only: ['Declined'], attempts: 2, delay: '10ms' }, policy] : policy;
    }
    if (!waitsForOthers && kind !== 'sleep') this.mayHold(step, step.retry || kind === 'call' ? 0.45 : 0.15);
    if (scope.saga && random.chance(0.45)) this.compensate(step, scope);
    // Nothing can cancel a clean-up, so it must not wait for ever.
    const mayNeverEnd = waitsForOthers || kind === 'ask';
    if (random.chance(mayNeverEnd ? 0.6 : kind === 'serve' ? 0.6 : 0.15) || (mayNeverEnd && scope.isCleanUp)) {
      Object.assign(
        step,
        random.chance(0.7) ? { timeout: this.duration(kind in talk ? 3 : 1) } : { deadline: this.time() },
      );
      if (random.chance(0.7)) step.onTimeout = random.chance(0.6) ? [] : this.steps(handling);
    }
    if (random.chance(kind === 'send' || kind === 'ask' ? 0.7 : kind === 'serve' ? 0.4 : 0.2)) {
      const handle = [this.mix('error.name.length'), ...(random.chance(0.4) ? this.steps(handling) : [])];
      const again = [{ fail: expression('error'), if: this.condition(2, scope) }];
      step.catch = random.pick([handle, handle, { [random.pick(errors)]: handle }, { Failed: handle, else: again }]);
    }
    if (random.chance(0.1)) step.finally = this.cleanUp(handling, 'outcome.length');
  }

  private compensate(step: Step, scope: Scope): void {
    const onAttempt = this.random.chance(0.25);
    const marks = (step.do ?? step.saga) as Step[] | undefined;
    let witness = String(step.id);
    let types = onAttempt ? ['ActivityScheduled', 'ChildScheduled'] : ['ActivityCompleted', 'ChildCompleted'];
    if (step.ask) types = [onAttempt ? 'AskScheduled' : 'AskAnswered'];
    if (step.detach && !onAttempt) types = ['ChildDetached'];
    if (marks && !step.forEach) [witness, types] = [String(marks.at(onAttempt ? 0 : -1)?.id), ['EventsDiscarded']];
    else if (!step.call && !step.run && !step.ask) return;

    const call = this.name('undo');
    const more = this.random.chance(0.25) ? this.cleanUp({ ...scope, saga: undefined, takesNoRequest: true }, '1') : [];
    step.compensate = [this.mayHold({ id: call, ...this.call(scope) }, 0.3), ...more];
    if (onAttempt) step.compensateOn = 'attempt';
    const isRetried = 'retry' in step && !step.call;
    this.outline.undos.push({ step: String(step.id), saga: scope.saga, onAttempt, witness, types, isRetried, call });
  }

  private cleanUp({ depth, numbers, saga, takesNoRequest }: Scope, seen: string): Step[] {
    return [this.mix(seen), ...this.steps({ depth, numbers, saga, takesNoRequest, isCleanUp: true })];
  }

  private newSaga(): SagaOutline {
    return { begin: this.name('begin'), end: this.name('end'), exits: [], stopsOnFailure: this.random.chance(0.2) };
  }

  private mark(id: string): Step {
    return { id, discard: 'Mark' };
  }

  private mix(value: string): Step {
    return { set: { 'state.sum': expression(`(state.sum * 31 + (${value})) % 9973`) } };
  }

  private number(scope: Scope): string {
    return `state.sum + ${this.random.pick(scope.numbers)}`;
  }

  private condition(oneIn: number, scope: Scope): string {
    return `(${this.number(scope)}) % ${oneIn} === 0`;
  }

  /** It depends on the version, so that the same code under another number is a definition with other durations. */
  private duration(scale = 1): string {
    return `\${ ${scale * this.random.pick([5, 40, 200, 700])} * workflow.version }ms`;
  }

  private time(): string {
    return expression(`addTime(workflow.startedAt, \`\${${this.random.pick([50, 400, 1500])} * workflow.version}ms\`)`);
  }

  private name(kind: string): string {
    return `${kind}${++this.count}`;
  }
}
