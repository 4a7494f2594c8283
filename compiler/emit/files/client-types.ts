import { foldEventName } from '../../../runtime/data/declarations.js';
import { callsOf } from '../../compat/uses.js';
import { keyedEventsOf } from '../../model/keyed.js';
import type { EventDeclaration, Workflow } from '../../model/project.js';
import type { Type } from '../../model/type.js';
import { block, type Doc, group, indent, join, line, object, tallObject } from '../printer/doc.js';
import { fieldName, jsDoc, properties } from '../printer/literals.js';
import type { Module } from '../printer/module.js';
import { distinctTypes } from '../types/distinct.js';
import type { Unit } from '../unit.js';
import type { Version, Versions } from '../versions.js';
import { searchTypes } from './search-code.js';

const memberNames = ['input', 'output', 'state'] as const;

/** What a client knows of one source's workflows. */
export function workflowTypesCode(module: Module, workflows: readonly Versions[]): Doc {
  return ['export interface Workflows ', block(workflows.map((versions) => workflowCode(module, versions)))];
}

function workflowCode(module: Module, versions: Versions): Doc {
  const [newest] = versions;
  const { description, name } = newest.workflow;
  const payloads = (declared: readonly Declared[]): Doc => payloadCode(module, declared);
  const events = fieldsCode(versions, (workflow) => workflow.events.filter(({ reply }) => !reply), payloads);
  const requests = fieldsCode(
    versions,
    (workflow) => workflow.events.filter(({ reply }) => reply),
    (declared) => requestCode(module, declared),
  );
  const published = fieldsCode(versions, keyedEventsOf, payloads);
  const calls = callsCode(module, versions);
  const search = searchTypes(newest.workflow, newest.unit);
  const members = [
    memberCode(module, 'input', [newest]),
    memberCode(module, 'output', versions),
    memberCode(module, 'state', versions),
    ['events: ', events.length > 0 ? object(events, ';') : 'Record<never, never>'],
    ...(requests.length > 0 ? [['requests: ', tallObject(requests, ';')]] : []),
    ...(published.length > 0 ? [['published: ', object(published, ';')]] : []),
    ...(calls.length > 0 ? [['calls: ', object(calls, ';')]] : []),
    ...(search.length > 0 ? [['search: ', object(search, ';')]] : []),
    ...(versions.length > 1 ? [['versions: ', versionsCode(module, versions)]] : []),
  ];
  return [jsDoc(description), fieldName(name.value), ': ', tallObject(members, ';'), ';'];
}

/** What may be supplied for each step that is a call in any version. */
function callsCode(module: Module, versions: Versions): Doc[] {
  const byId = new Map<string, { type: Type | undefined; unit: Unit }[]>();
  for (const { workflow, unit } of versions) {
    for (const [id, { output }] of callsOf({ workflow, declarations: unit.declarations })) {
      byId.set(id, [...(byId.get(id) ?? []), { type: output, unit }]);
    }
  }
  return [...byId].map(([id, types]) => [fieldName(id), ': ', unionCode(module, types, true)]);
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

interface Declared {
  readonly event: EventDeclaration;
  readonly unit: Unit;
}

/** An instance may be on any version, so there is a field for each name that `pick` finds in any. */
function fieldsCode(
  versions: Versions,
  pick: (workflow: Workflow) => readonly EventDeclaration[],
  typeCode: (declared: readonly Declared[]) => Doc,
): Doc[] {
  const byName = new Map<string, Declared[]>();
  for (const { workflow, unit } of versions) {
    for (const event of pick(workflow)) {
      const folded = foldEventName(event.name.value);
      byName.set(folded, [...(byName.get(folded) ?? []), { event, unit }]);
    }
  }
  return [...byName.values()].map((all) => [fieldName(all[0]?.event.name.value ?? ''), ': ', typeCode(all)]);
}

function payloadCode(module: Module, declared: readonly Declared[]): Doc {
  const types = declared.map(({ event, unit }) => ({ type: event.payload, unit }));
  return unionCode(module, types, true);
}

function requestCode(module: Module, declared: readonly Declared[]): Doc {
  const outputs = declared.map(({ event, unit }) => ({ type: event.reply?.output, unit }));
  const members = properties({ input: payloadCode(module, declared), output: unionCode(module, outputs, false) });
  return object(members, ';');
}

function unionCode(module: Module, types: readonly { type: Type | undefined; unit: Unit }[], isGiven: boolean): Doc {
  const members = distinctTypes(types, module, isGiven).map((code) => code ?? 'null');
  return members.length > 1 ? group(indent(join([line, '| '], members))) : members;
}
