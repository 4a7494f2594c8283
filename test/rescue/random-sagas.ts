/** Random workflows whose outcome does not depend on timing, so that a rescued run can be held against a quiet one. */
import { Go } from '../host/support.js';
import { call, rescuable } from './support.js';

const never = '1000h';

export class RandomSaga {
  /** The calls that an outage may hit. */
  steps = [];
  /** By the name of its undo, each call that has one. */
  undos = new Map();
  /** Calls in a `finally`, which run once more for each failure. */
  cleanUps = new Set();
  /** Those with an undo that stays armed to the end. */
  armed = new Set();
  /** Calls that always raise `Declined`. */
  declined = [];
  delays = {};
  events = 0;
  workflows;
  private count = 0;
  private sagas = 0;
  private children = [];

  constructor(
    private random,
    private retry,
  ) {
    const body = this.sequence(3, { times: 1, mayWait: true });
    this.workflows = [rescuable('Root', body), ...this.children];
  }

  private name(prefix) {
    return `${prefix}${this.count++}`;
  }

  private sequence(depth, place) {
    const parts = Array.from({ length: this.random.between(depth === 3 ? 3 : 1, depth + 2) }, () =>
      this.part(depth - 1, place),
    );
    return function* ($) {
      for (const part of parts) yield* part($);
    };
  }

  private part(depth, place) {
    const { random } = this;
    if (depth <= 0 || random.chance(0.35)) return random.chance(0.85) ? this.call() : this.pause(place);
    const kinds = [
      'parallel',
      'forEach',
      'saga',
      'fallback',
      'timeout',
      'timedOut',
      'race',
      'guard',
      'undone',
      'child',
      'again',
      'exhausted',
    ];
    const kind = random.pick(kinds);
    const endsSaga = Number(kind === 'saga' || kind === 'child');
    this.sagas += endsSaga;
    const part = this[kind](this.name('block'), depth, place);
    this.sagas -= endsSaga;
    return part;
  }

  private plain(prefix) {
    const step = this.name(prefix);
    this.delays[step] = this.random.pick([0, 0, 100, 700, 3000]);
    return step;
  }

  private undoOf(step) {
    const undo = this.plain('undo');
    this.undos.set(undo, step);
    if (this.sagas === 0) this.armed.add(step);
    return undo;
  }

  private call(isUndone = this.random.chance(0.5)) {
    const step = this.plain('call');
    const options = { undo: isUndone ? this.undoOf(step) : undefined, retry: this.retry };
    this.steps.push(step);
    return ($) => call($, step, options);
  }

  private pause({ times, mayWait }) {
    const id = this.name('block');
    if (!mayWait || this.random.chance(0.5)) return ($) => $.step(id).sleep('4s');
    this.events += times;
    return ($) => $.step(id).wait(Go);
  }

  private parallel(id, depth, place) {
    const [one, two] = [this.sequence(depth, place), this.sequence(depth, place)];
    return ($) => $.step(id).parallel({ one: () => one($), two: () => two($) });
  }

  private forEach(id, depth, place) {
    const body = this.sequence(depth, { ...place, times: place.times * 3 });
    const width = this.random.pick([1, 2, 'all']);
    return ($) => $.step(id).forEach([0, 1, 2], width, () => body($));
  }

  private saga(id, depth, place) {
    const body = this.sequence(depth, place);
    return ($) => $.step(id).saga(() => body($));
  }

  private declining() {
    const step = this.plain('declined');
    this.declined.push(step);
    return step;
  }

  private fallback(id, depth, place) {
    const [body, instead, declined] = [this.sequence(depth, place), this.sequence(depth, place), this.declining()];
    return function* ($) {
      try {
        yield* $.step(id).saga(function* () {
          yield* body($);
          yield* call($, declined);
        });
      } catch (thrown) {
        const error = $.caught(thrown, ['Declined']);
        if (error.cause?.name !== 'Declined') throw $.rethrow(error);
        yield* instead($);
      }
    };
  }

  /** A block whose second attempt succeeds. */
  private again(id, depth, place) {
    const [body, declined] = [this.sequence(depth, { ...place, times: place.times * 2 }), this.declining()];
    return function* ($) {
      let attempts = 0;
      yield* $.step(id).retry({ attempts: 2, delay: '2s', only: ['Declined'] }, function* () {
        yield* body($);
        if (attempts++ === 0) yield* call($, declined);
      });
    };
  }

  /** A retry gives it fresh attempts, so each of them is undone. */
  private exhausted(id, depth, place) {
    const [body, instead, declined] = [this.call(true), this.sequence(depth, place), this.declining()];
    function* attempt($) {
      yield* body($);
      yield* call($, declined);
    }
    return function* ($) {
      try {
        const policy = { attempts: 2, delay: '2s', only: ['Declined'] };
        yield* $.step(id).retry(policy, () => $.step(id).saga(() => attempt($)));
      } catch (thrown) {
        const error = $.caught(thrown, ['Declined']);
        if (error.cause?.name !== 'Declined') throw $.rethrow(error);
        yield* instead($);
      }
    };
  }

  private timeout(id, depth, place) {
    const body = this.sequence(depth, place);
    return ($) => $.step(id).limit({ timeout: never }, () => body($));
  }

  private timedOut(id, depth, place) {
    const instead = this.sequence(depth, place);
    return function* ($) {
      if (!(yield* $.step(id).within({ timeout: '8s' }, () => $.step(id).sleep(never)))) yield* instead($);
    };
  }

  private race(id, depth, place) {
    const [winner, loser] = [this.sequence(depth, place), this.plain('loser')];
    function* slow($) {
      yield* $.step(`${id}s`).sleep(never);
      yield* call($, loser);
    }
    return ($) => $.step(id).race({ slow: () => slow($), quick: () => winner($) });
  }

  private guard(id, depth, place) {
    const [body, cleanUp] = [this.sequence(depth, place), this.plain('close')];
    this.cleanUps.add(cleanUp);
    return ($) =>
      $.step(id).finally(
        () => body($),
        () => call($, cleanUp),
      );
  }

  /** A block with one undo for its one call. */
  private undone(id) {
    const body = this.call(false);
    const undo = this.undoOf(this.steps.at(-1));
    return ($) => $.step(id).compensate(() => body($), { undo: () => call($, undo) });
  }

  private child(id, depth, place) {
    const { retry } = this;
    this.retry = undefined;
    const child = rescuable(this.name('Child'), this.sequence(depth, { ...place, mayWait: false }));
    this.retry = retry;
    this.children.push(child);
    return ($) => $.step(id).child(child.signature, null);
  }
}
