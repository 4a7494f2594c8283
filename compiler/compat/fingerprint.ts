import { createHash } from 'node:crypto';
import { isSeq } from 'yaml';
import { fingerprintDigits, replayDigits } from '../../runtime/data/fingerprint.js';
import type { Workflow } from '../model/project.js';
import { isRemark } from '../model/remarks.js';
import type { Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { expressionsIn, stepsIn, stepsOf } from '../model/walk.js';
import type { Editable } from '../steps/definition.js';
import { fieldAt, referencesOf } from '../steps/lookup.js';
import { freeze } from './freeze.js';
import { type Part, type Parts, partsOfBody, partsOfStep, retry, value, valuesIn } from './parts.js';
import { byName, type Definition, errorsNamedBy, expressionsOf, usedInTurns } from './uses.js';
import { writeParts, writeType, writeValue } from './write-model.js';

/** Runs store it, so a definition must get the same first part from every release. */
export function fingerprintOf(definition: Definition): string {
  return replayHashOf(definition) + hash(freeze(definition), fingerprintDigits - replayDigits);
}

/** The first part alone. */
export function replayHashOf(definition: Definition): string {
  return hash(JSON.stringify(new Outline(definition).write(), asJson), replayDigits);
}

function hash(text: string, digits: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, digits);
}

function asJson(_key: string, item: unknown): unknown {
  if (item instanceof Map) return { map: [...item] };
  return isSeq(item) ? item.toJSON() : typeof item === 'symbol' ? null : item;
}

/** The keys of modifiers that no engine's replay depends on. */
const trimmings = new Set(['description', 'stage', 'delay', 'backoff', 'maxDelay', 'jitter']);

/** A definition without what replay cannot depend on. */
class Outline {
  /** The message of `Timeout` tells its length. */
  private readonly readsErrors: boolean;

  constructor(private readonly definition: Definition) {
    this.readsErrors = expressionsOf(definition.workflow).some(({ code }) => /\berror\b/.test(code));
  }

  write(): unknown {
    const { workflow, declarations } = this.definition;
    const named = [...errorsNamedBy(this.definition).keys()].flatMap((name) => declarations.errors.get(name) ?? []);
    const used = usedInTurns({ workflow, declarations: { ...declarations, errors: byName(named) } });
    const runsItself = [...stepsOf(workflow)].some((step) => {
      const other = referencesOf(step).workflow;
      return other?.child && other.name.value === workflow.name.value;
    });
    return {
      version: workflow.version,
      signatures: [signatureOf(workflow, runsItself), ...used.workflows.map((other) => signatureOf(other, true))],
      types: used.types.map(({ name, type }) => [name.value, writeType(type)]),
      errors: used.errors.map(({ name, data }) => [name.value, writeType(data)]),
      activities: used.activities.map((activity) => [
        activity.name.value,
        writeType(activity.input),
        writeType(activity.output),
        this.parts({ retry: retry(activity.retry) }),
      ]),
      state: workflow.state.map(({ name, type, initial }) => [name.value, writeType(type), writeValue(initial)]),
      handlers: workflow.handlers.map(({ event, steps }) => [event.value, this.steps(steps)]),
      body: this.parts(partsOfBody(workflow)),
    };
  }

  private steps(steps: readonly Step[]): unknown[] {
    const counts = (step: Step): boolean =>
      !isRemark(step) || [...stepsIn([[step]])].some((inner) => valuesIn(partsOfStep(inner)).some(asksForPatch));
    return steps.filter(counts).map((step) => [step.id, this.parts({ ...partsOfStep(step), id: undefined }, step)]);
  }

  private parts(parts: Parts, step?: Step): unknown[] {
    return Object.entries(parts).flatMap(([key, part]) => {
      if (!part) return [];
      const share = valuesIn({ part }).some(asksForPatch) ? 'value' : this.shareOf(key, step);
      return share === 'nothing' ? [] : [share === 'presence' ? [key] : [key, this.part(key, part)]];
    });
  }

  private shareOf(key: string, step: Step | undefined): Editable['fingerprint'] {
    const field = step && fieldAt(step, key);
    if (field) return field.editable?.fingerprint ?? 'value';
    if (trimmings.has(key)) return 'nothing';
    return key === 'timeout' && !this.readsErrors ? 'presence' : 'value';
  }

  private part(key: string, part: Part): unknown {
    if (part.is === 'steps') return this.steps(part.steps);
    if (part.is === 'lists') return part.lists.map(({ name, steps }) => [name, this.steps(steps)]);
    if (part.is === 'maps') return { maps: part.maps.map((parts) => this.parts(parts)) };
    return part.is === 'keys' ? this.parts(part.parts) : writeParts({ [key]: part })[key];
  }
}

function signatureOf({ name, input, output, events, instanceId }: Workflow, mayBeChild: boolean): unknown {
  return [
    name.value,
    writeType(input),
    writeType(output),
    events.map(({ name, payload, reply }) => [
      name.value,
      writeType(payload),
      ...(reply ? [writeType(reply.output)] : []),
    ]),
    writeParts({ instanceId: mayBeChild ? value(instanceId) : undefined }),
  ];
}

function asksForPatch(given: Value): boolean {
  return expressionsIn(given).some(({ code }) => code.includes('patched'));
}
