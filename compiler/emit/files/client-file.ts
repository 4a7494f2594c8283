import { foldEventName } from '../../../runtime/data/declarations.js';
import type { Type } from '../../model/type.js';
import type { GeneratedFile } from '../origin.js';
import { block, type Doc, join, object, tallObject } from '../printer/doc.js';
import { fieldName, jsDoc } from '../printer/literals.js';
import { Module } from '../printer/module.js';
import { render } from '../templates.js';
import { distinctTypes } from '../types/distinct.js';
import type { Versions } from '../versions.js';

export function clientFile(workflows: readonly Versions[]): GeneratedFile {
  const module = new Module('client.ts', ['Workflows', 'createClient', 'Record']);
  return render('client', module, {
    Engine: module.use({ from: 'wfc', name: 'Engine', isType: true }),
    Client: module.helperType('Client'),
    createClient: module.use({ from: 'wfc/internal', name: 'createClient', alias: 'createTypedClient' }),
    contracts: module.use({ from: 'declarations.ts', name: 'contracts' }),
    body: block(workflows.map((versions) => workflowCode(module, versions))),
  });
}

function workflowCode(module: Module, versions: Versions): Doc {
  const [{ workflow, unit }] = versions;
  const code = (type: Type | undefined): Doc => (type ? unit.types.code(type, module) : 'null');
  const events = eventsCode(module, versions);
  const members = [
    ['input: ', code(workflow.input)],
    ['output: ', code(workflow.output)],
    ['state: ', code(unit.workflow(workflow.name.value).state)],
    ['events: ', events.length > 0 ? object(events, ';') : 'Record<never, never>'],
  ];
  return [jsDoc(workflow.description), fieldName(workflow.name.value), ': ', tallObject(members, ';'), ';'];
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
  return [...byName.values()].map((events) => {
    const payloads = distinctTypes(events, module).map((code) => code ?? 'null');
    return [fieldName(events[0]?.name ?? ''), ': ', join(' | ', payloads)];
  });
}
