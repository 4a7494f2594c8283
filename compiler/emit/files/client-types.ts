import { foldEventName } from '../../../runtime/data/declarations.js';
import type { Type } from '../../model/type.js';
import { block, type Doc, group, indent, join, line, object, tallObject } from '../printer/doc.js';
import { fieldName, jsDoc } from '../printer/literals.js';
import type { Module } from '../printer/module.js';
import { distinctTypes } from '../types/distinct.js';
import type { Unit } from '../unit.js';
import type { Version, Versions } from '../versions.js';

const memberNames = ['input', 'output', 'state'] as const;

/** What a client knows of one source's workflows. */
export function workflowTypesCode(module: Module, workflows: readonly Versions[]): Doc {
  return ['export interface Workflows ', block(workflows.map((versions) => workflowCode(module, versions)))];
}

function workflowCode(module: Module, versions: Versions): Doc {
  const [newest] = versions;
  const { description, name } = newest.workflow;
  const events = eventsCode(module, versions);
  const members = [
    memberCode(module, 'input', [newest]),
    memberCode(module, 'output', versions),
    memberCode(module, 'state', versions),
    ['events: ', events.length > 0 ? object(events, ';') : 'Record<never, never>'],
    ...(versions.length > 1 ? [['versions: ', versionsCode(module, versions)]] : []),
  ];
  return [jsDoc(description), fieldName(name.value), ': ', tallObject(members, ';'), ';'];
}

/** Recovered definitions may share a number, which then stands for the union of their types. */
function versionsCode(module: Module, versions: Versions): Doc {
  const numbers = new Set(versions.map(({ workflow }) => workflow.version));
  const entries = [...numbers].map((number) => {
    const definitions = versions.filter(({ workflow }) => workflow.version === number);
    const members = memberNames.map((member) => memberCode(module, member, definitions));
    return [`${number}: `, object(members, ';')];
  });
  return tallObject(entries, ';');
}

function memberCode(module: Module, member: (typeof memberNames)[number], versions: readonly Version[]): Doc {
  const types = versions.map(({ workflow, unit }) => ({
    type: member === 'state' ? unit.workflow(workflow.name.value).state : workflow[member],
    unit,
  }));
  return [member, ': ', unionCode(module, types, member === 'input')];
}

/** An instance may be on any version, so the events of all can be raised. */
function eventsCode(module: Module, versions: Versions): Doc[] {
  const declared = versions.flatMap(({ workflow, unit }) =>
    workflow.events.map(({ name, payload }) => ({
      name: name.value,
      folded: foldEventName(name.value),
      type: payload,
      unit,
    })),
  );
  const byName = new Map<string, typeof declared>();
  for (const event of declared) byName.set(event.folded, [...(byName.get(event.folded) ?? []), event]);
  return [...byName.values()].map((events) => [
    fieldName(events[0]?.name ?? ''),
    ': ',
    unionCode(module, events, true),
  ]);
}

function unionCode(module: Module, types: readonly { type: Type | undefined; unit: Unit }[], isGiven: boolean): Doc {
  const members = distinctTypes(types, module, isGiven).map((code) => code ?? 'null');
  return members.length > 1 ? group(indent(join([line, '| '], members))) : members;
}
