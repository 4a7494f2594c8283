import { type Data, kindOf, waiting, working } from './definitions.js';
import { code, type Values } from './values.js';

export interface Scope {
  readonly workflow: string;
  readonly depth: number;
  readonly variables: readonly string[];
  readonly inLoop?: boolean;
  /** No jump may leave an undo or a `finally`. */
  readonly inCleanUp?: boolean;
}

const leaves = { call: 10, sleep: 3, sleepUntil: 1, wait: 2, discard: 1, waitUntil: 1, let: 1, set: 3, fail: 2 };
const remarks = { log: 1, stage: 1 };
const blocks = { if: 2, switch: 1, forEach: 2, while: 1, parallel: 3, race: 3, do: 2, saga: 3 };

export const activityNames = ['pay', 'pay', 'book', 'notify'];

/** Random steps. Whatever a step gives, raises or draws is then recorded in `state`. */
export class StepWriter {
  /** The workflows that its steps run or send to. */
  readonly targets = new Set<string>();

  constructor(readonly values: Values) {}

  private get random() {
    return this.values.random;
  }

  list(outer: Scope, most = 2): Data[] {
    let scope = { ...outer, depth: outer.depth + 1 };
    return Array.from({ length: this.random.between(1, most) }).flatMap(() => {
      const steps = this.steps(scope);
      scope = { ...scope, variables: [...scope.variables, ...steps.flatMap((step) => step.as ?? [])] };
      return steps;
    });
  }

  /** One step, with any that it needs before and after it. */
  steps(scope: Scope): Data[] {
    const { random, values } = this;
    const kind = random.weighted({
      ...leaves,
      ...remarks,
      ...(scope.depth < 3 && !scope.inCleanUp && (scope.depth < 2 || random.chance(0.5)) && blocks),
      ...(scope.workflow === 'Main' && { run: 3, send: 2 }),
      ...(!scope.inCleanUp && scope.depth > 1 && { jump: scope.inLoop ? 6 : 2 }),
    });
    const counter = kind === 'while' ? values.name('count') : '';
    const step = this.modified(this.bare(kind, scope, counter), scope);
    const bound = step.as ?? Object.keys(step.let ?? {})[0];
    const shown = random.chance(0.1) ? `{ ${bound} }` : bound;
    return [
      ...(counter ? [{ let: { [counter]: 0 } }] : []),
      step,
      ...(bound && random.chance(0.85) ? [values.record(`JSON.stringify(${shown})`)] : []),
    ];
  }

  call(scope: Scope): Data {
    return { call: this.random.pick(activityNames), with: this.values.job(scope.variables) };
  }

  /** Under a guard, so that what follows can still be reached. */
  jump(scope: Scope): Data {
    const { random, values } = this;
    const guard = { if: random.chance(0.5) ? 'input.n >= 0' : values.condition() };
    if (scope.inLoop && random.chance(0.8)) return { ...guard, [random.pick(['break', 'break', 'continue'])]: null };
    return scope.workflow === 'Main' && random.chance(0.3) ? this.continueAsNew() : { ...guard, ...this.return(scope) };
  }

  continueAsNew(): Data {
    return { if: 'input.round < 1', continueAsNew: code('{ ...input, round: input.round + 1, tag: uuid() }') };
  }

  return({ workflow, variables }: Scope): Data {
    if (workflow === 'Peer') return { return: null };
    const id = code(['state.log', ...variables.map((name) => `JSON.stringify(${name})`), 'uuid()'].join(' + '));
    return { return: this.random.chance(0.3) ? code('{ ...input, id: state.log }') : { id, n: code('state.count') } };
  }

  catch(scope: Scope): Data[] | Data {
    const { random, values } = this;
    const handle = (): Data[] => [
      values.recordError(),
      ...(random.chance(0.15) ? this.list({ ...scope, depth: 3 }, 1) : []),
      ...(random.chance(0.08) ? [{ if: values.condition(), fail: code('error') }] : []),
    ];
    return random.chance(0.8) ? handle() : { [random.pick(['Declined', 'InvalidData'])]: handle(), else: handle() };
  }

  cleanUp(scope: Scope): Data[] {
    const inner = { ...scope, depth: 3, inCleanUp: true, inLoop: false };
    return this.random.chance(0.6) ? [this.call(inner)] : this.list(inner, 1);
  }

  timeLimit(scope: Scope): Data {
    const { random, values } = this;
    return {
      ...(random.chance(0.75) ? { timeout: values.duration() } : { deadline: values.time() }),
      ...(random.chance(0.4) && { onTimeout: [values.record(values.text(scope.variables))] }),
    };
  }

  private bare(kind: string, scope: Scope, counter: string): Data {
    const { random, values } = this;
    const { variables } = scope;
    const maybe = (chance: number, keys: () => Data) => (random.chance(chance) ? keys() : {});
    const where = () => maybe(0.3, () => ({ where: random.pick(['event.n > 0', values.condition()]) }));
    switch (kind) {
      case 'call': {
        const call: Data = { ...this.call(scope), ...maybe(0.2, () => ({ attemptTimeout: values.duration() })) };
        if (call.call === 'book' && values.aside.chance(0.4)) call.silenceTimeout = values.silenceTimeout();
        return call;
      }
      case 'run': {
        const run = random.pick(['Child', 'Child', 'Peer']);
        this.targets.add(run);
        return {
          run,
          with: code(random.pick(['input', '{ ...input, tag: uuid() }'])),
          ...maybe(0.3, () => ({ instanceId: values.template() })),
          ...maybe(0.2, () => ({ detach: true })),
        };
      }
      case 'send':
        this.targets.add('Peer');
        return {
          send: 'Go',
          workflow: 'Peer',
          to: random.pick(['peer', `peer-${code('input.tag')}`]),
          with: random.chance(0.5) ? code('input') : { tag: values.draw(), n: code('Math.floor(random() * 3)') },
          ...maybe(0.8, () => ({ orStart: code('input') })),
        };
      case 'wait':
        return random.chance(0.7) ? { wait: 'Go', ...where() } : { wait: ['Go', 'Stop'] };
      case 'discard':
        return { discard: 'Go', ...where() };
      case 'waitUntil':
        return { waitUntil: `state.count > ${random.between(0, 2)}${random.chance(0.3) ? ' && random() < 0.7' : ''}` };
      case 'sleep':
        return { sleep: values.duration() };
      case 'sleepUntil':
        return { sleepUntil: values.time() };
      case 'let':
        return { let: { [values.name('value')]: { one: values.draw(), other: code(values.text(variables)) } } };
      case 'set':
        return random.pick([
          { set: { 'state.who': code('input') } },
          { set: { 'state.who': { tag: values.draw() }, 'state.count': code('state.count + 1') } },
          { set: { 'state.count': code('state.count + 1') } },
          values.record(values.text(variables)),
        ]);
      case 'fail': {
        const data = () => (random.chance(0.3) ? code('input') : { tag: values.draw(), ref: values.draw() });
        const fail = values.template(variables);
        return { if: values.condition(), fail, ...maybe(0.6, () => ({ error: 'Declined', data: data() })) };
      }
      case 'log':
      case 'stage':
        return { [kind]: values.template(variables) };
      case 'jump':
        return this.jump(scope);
      case 'if':
        return thenOf(
          values.condition(),
          this.list(scope),
          maybe(0.5, () => ({ else: this.list(scope, 1) })),
        );
      case 'switch': {
        const value = code(`String(${random.pick(['input.n % 3', 'Math.floor(random() * 3)'])}).padStart(2, 'c')`);
        return { switch: value, cases: { c0: this.list(scope, 1), c1: this.list(scope, 1) }, else: [] };
      }
      case 'forEach': {
        const [item, index] = [values.name('item'), values.name('index')];
        return {
          forEach: item,
          in: code(random.pick(['input.items', '[uuid(), uuid()]'])),
          ...maybe(0.4, () => ({ index })),
          ...maybe(0.5, () => ({ concurrency: random.pick([2, 'all', code('1 + Math.floor(random() * 2)')]) })),
          do: this.list({ ...scope, inLoop: true, variables: [...variables, item] }),
          ...maybe(0.5, () => ({ collect: code(`String(${item}) + ${values.text()}`), as: values.name('list') })),
        };
      }
      case 'while':
        return {
          while: `${counter} < 2${random.chance(0.3) ? ' && random() < 0.9' : ''}`,
          do: [{ set: { [counter]: code(`${counter} + 1`) } }, ...this.list({ ...scope, inLoop: true })],
        };
      case 'parallel':
      case 'race': {
        const branches = Array.from({ length: random.pick([2, 2, 3]) }, () => this.list(scope));
        return { [kind]: Object.fromEntries(branches.map((steps) => [values.name('branch'), steps])) };
      }
      case 'saga':
        return {
          saga: [{ ...this.call(scope), compensate: this.cleanUp(scope) }, ...this.list(scope)],
          ...maybe(0.3, () => ({ stopOnUndoFailure: true })),
        };
      default:
        return { do: this.list(scope) };
    }
  }

  private modified(step: Data, scope: Scope): Data {
    const { random, values } = this;
    const kind = kindOf(step);
    const add = (chance: number, keys: () => Data) => random.chance(chance) && Object.assign(step, keys());
    const isJump = ['break', 'continue', 'return', 'continueAsNew'].includes(kind);
    const isOpenEnded = kind === 'wait' || kind === 'waitUntil';
    const givesValue = ['call', 'wait', 'race'].includes(kind) || step.run === 'Child';

    if (!('if' in step)) add(0.1, () => ({ if: values.condition() }));
    if (kind !== 'stage') add(0.06, () => ({ stage: values.template() }));
    add(0.05, () => ({ id: values.name('step') }));
    add(0.03, () => ({ description: values.name('About ') }));
    if (givesValue) add(0.6, () => ({ as: values.name('result') }));
    if (working.includes(kind)) add(0.2, () => ({ retry: values.retry() }));
    if (waiting.includes(kind)) add(isOpenEnded ? 0.7 : 0.17, () => this.timeLimit(scope));
    if (scope.inCleanUp) return step;
    add(0.1, () => ({ finally: [values.record('outcome'), ...this.cleanUp(scope)] }));
    add(0.06, () => ({ finally: [{ log: code('outcome') }] }));
    if (isJump) return step;
    if (kind !== 'fail') {
      add(0.12, () => ({ compensate: this.cleanUp(scope), ...(random.chance(0.3) && { compensateOn: 'attempt' }) }));
    }
    if (!(kind in remarks)) add(scope.depth === 1 ? 0.85 : 0.25, () => ({ catch: this.catch(scope) }));
    return step;
  }
}

export function thenOf(condition: string, steps: Data[], rest: Data = {}): Data {
  // biome-ignore lint/suspicious/noThenProperty: it is the language's key.
  return { if: condition, then: steps, ...rest };
}
