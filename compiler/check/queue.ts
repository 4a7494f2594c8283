import { quote } from '../../runtime/data/words.js';
import type { QueueUse } from '../model/project.js';
import type { Type } from '../model/type.js';
import { valuesOfQueue } from '../model/walk.js';
import type { Checking } from './declarations.js';
import { Scope } from './scope.js';
import { checkValue } from './values.js';

/** Checks the `queue` of an activity or a workflow. A frozen file may name one that has changed since, or is gone. */
export function checkQueueUse(
  { queue, input }: { readonly queue?: QueueUse; readonly input?: Type },
  checking: Checking,
  isFrozen: boolean,
): void {
  const scope = input ? Scope.root('input') : Scope.root();
  for (const value of valuesOfQueue(queue)) checkValue(value, scope, checking);
  if (!queue || isFrozen) return;

  const { queues, report } = checking;
  const { value: name, span } = queue.name;
  if (name.includes('${')) {
    const help = 'to keep the work of tenants or customers apart, give one queue a "key"';
    report('wrong-value', span, { subject: "a queue's name", expected: 'fixed text', found: 'an expression', help });
  } else if (queues.lacks(name)) {
    report('unknown-queue', span, { name, help: queues.suggest(name) });
  } else if (queues.get(name)?.settings.perKey && !queue.key) {
    report('missing-value', span, {
      message: `the queue ${quote(name)} has "perKey", so this needs a "key"`,
      help: `write queue: { name: ${name}, key: "\${ input.… }" }`,
    });
  }
}
