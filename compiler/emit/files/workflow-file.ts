import { replayPartOf } from '../../../runtime/data/fingerprint.js';
import type { Features } from '../../../runtime/workflow/program.js';
import { freezeParts } from '../../compat/freeze.js';
import { retryOf } from '../../compat/uses.js';
import type { Handler, Schedule, Workflow } from '../../model/project.js';
import { requestFlowsOf, routeTableOf } from '../../requests/flow.js';
import { countsAttempts, kindOf } from '../../steps/lookup.js';
import { checksPatterns, isBounded, type SlowToQueue } from '../bounded.js';
import { keyOf, targetOf } from '../expressions/references.js';
import { slotCode } from '../expressions/value-code.js';
import { Facts } from '../flow/facts.js';
import { Later } from '../flow/later.js';
import { constant, Scope } from '../flow/scope.js';
import { combine, type Usage, usageOfSteps, usageOfValues } from '../flow/usage.js';
import type { GeneratedFile } from '../origin.js';
import {
  block as braces,
  call,
  closure,
  type Doc,
  list,
  mark,
  object,
  paragraphs,
  parameters,
  tallObject,
} from '../printer/doc.js';
import { jsDoc, json, key, properties, property, stringLiteral, textBlock } from '../printer/literals.js';
import type { Export, Module } from '../printer/module.js';
import { Block } from '../steps/block.js';
import { withBoundary } from '../steps/boundary.js';
import { openClosure, parameterList } from '../steps/closure.js';
import { editablePayload } from '../steps/editable.js';
import { type Layer, Site } from '../steps/layer.js';
import { Orchestrator } from '../steps/orchestrator.js';
import { layerOf, writeSteps } from '../steps/steps.js';
import { withSaga } from '../steps/wrappers.js';
import { render } from '../templates.js';
import type { Version } from '../versions.js';
import { environmentOf } from './declarations-file.js';

export function workflowFile(
  version: Version,
  source: string,
  slow: SlowToQueue,
): { file: GeneratedFile; symbol: Export } {
  const { path, workflow, unit, identity } = version;
  const orchestrator = new Orchestrator(path, workflow, unit);
  const { module, traits } = orchestrator;
  const symbol = module.declare(workflow.name.value, `${workflow.name.value}Workflow`);
  const bodyName = module.names.claim('body');
  const definitionName = module.names.claim('definition');
  const input = workflow.input ? unit.types.code(workflow.input, module) : 'null';
  const output = workflow.output ? unit.types.code(workflow.output, module) : 'void';
  const typeArguments = ['<', input, ', ', output, '>'];

  const { statements, usage } = writeBody(orchestrator);
  const head = [
    [`$: ${module.helperType('Context')}`, typeArguments],
    ...(usage.reads.has('input') ? [['input: ', input]] : []),
  ];
  const features = featuresOf(orchestrator);
  const retried = orchestrator.steps.filter((step) => step.retry && !countsAttempts(step)).map((step) => step.id);
  const signature = module.use(unit.workflow(workflow.name.value).signature);
  const { fingerprint, text } = definitionCode(module, version, definitionName);
  const members = properties({
    accepts: identity.accepts.length > 0 && json(identity.accepts),
    needsHistory: identity.needsHistory.length > 0 && json(identity.needsHistory),
    activities: list([...orchestrator.activities].map((activity) => module.use(activity))),
    errors: module.use(unit.errorList),
    schedule: !version.isFrozen && workflow.schedule && scheduleCode(orchestrator, workflow.schedule, input),
    features: Object.keys(features).length > 0 && json(features),
    patches: traits.patches.length > 0 && json(traits.patches),
    retried: retried.length > 0 && json(retried),
    requests: requestsCode(orchestrator),
    checksPatterns: checksPatterns({ workflow, declarations: unit.declarations }) && 'true',
    isBounded: isBounded({ workflow, declarations: unit.declarations }, slow) && 'true',
    body: bodyName,
    definition: definitionName,
  });
  const body = paragraphs([
    [
      jsDoc(workflow.description),
      `export const ${symbol.name}: ${module.helperType('Workflow')}`,
      typeArguments,
      ' = ',
      tallObject([property('signature', signature), fingerprint, ...members]),
      ';',
    ],
    [`function* ${bodyName}`, parameters(head), `: ${module.helperType('Steps')}<`, output, '> ', braces(statements)],
    [
      jsDoc('Workers save this in the database, where `wfc recover` finds it.'),
      `function ${definitionName}(): string `,
      braces([['return ', text, ';']]),
    ],
  ]);
  const file = render('workflow', module, { source, body });
  return { file: version.isFrozen && unit.types.table.hasSchemas ? lenient(file) : file, symbol };
}

/** A later wfc may give a schema a closer type than the one that released it, and what was released must still build. */
function lenient(file: GeneratedFile): GeneratedFile {
  const exemption = '\n// @ts-nocheck: it is frozen, and `wfc build` warns of what no longer fits a schema.\n';
  return { ...file, isLenient: true, textIn: (form) => file.textIn(form).replace('\n', exemption) };
}

/** Where the definition holds the errors of other sources, the runtime adds them, and hashes the whole. */
function definitionCode(module: Module, version: Version, definitionName: string): { fingerprint: Doc; text: Doc } {
  const { workflow, unit, identity } = version;
  // With no text, the output is only for the type checker.
  const isCurrent = identity.text !== '' && !version.isFrozen;
  const frozen = isCurrent ? freezeParts({ workflow, declarations: unit.declarations }) : undefined;
  if (!frozen?.holdsAllErrors) {
    return {
      fingerprint: property('fingerprint', stringLiteral(identity.fingerprint)),
      text: textBlock(identity.text),
    };
  }
  const helper = (name: string): string => module.use({ from: 'wfc/internal/definition', name });
  const whole = call(helper('fingerprintOf'), stringLiteral(replayPartOf(identity.fingerprint)), definitionName);
  const { types, head, tail } = frozen;
  const parts = tallObject(properties({ types: json(types), head: textBlock(head), tail: textBlock(tail) }));
  return {
    fingerprint: ['get fingerprint() ', braces([['return ', whole, ';']])],
    text: call(helper('withErrors'), module.use(unit.errorList), parts),
  };
}

function writeBody(orchestrator: Orchestrator): { statements: Doc[]; usage: Usage } {
  const { workflow, unit } = orchestrator;
  const place = { canReturn: true, inSwitch: false, inLoop: false, volatile: new Set(['state']) };
  const block = new Block(orchestrator, new Scope(), place, Facts.none);
  block.declare(constant('input', workflow.input));
  const layer = bodyLayer(workflow);
  const usage = combine(
    layer.usage,
    usageOfValues(...workflow.state.map((field) => field.initial)),
    usageOfSteps(...workflow.handlers.map((handler) => handler.steps)),
  );

  const { state, stateTypes } = unit.workflow(workflow.name.value);
  const stateBinding: Doc[] = [];
  if (state && stateTypes) {
    const initial = workflow.state.map(({ name, type, initial }) => [
      [mark({ kind: 'key', token: name }, key(name.value)), ': '],
      editablePayload(block, initial, `state.${name.value}`, type),
    ]);
    const method = ['$.state<', unit.types.code(state, block.module), '>'];
    const { tracked, itemwise } = orchestrator.stateAccess;
    const rest = [tracked, itemwise].filter(({ size }) => size > 0).map((names) => list([...names].map(stringLiteral)));
    block.add(stateBinding, call(method, block.module.use(stateTypes), object(initial), ...rest), ';');
    block.declare({ name: 'state', isConstant: false, isAssigned: false, type: state });
  }
  if (workflow.handlers.length > 0) {
    block.add('yield* ', call('$.handlers', ...workflow.handlers.map((handler) => handlerCode(block, handler))), ';');
  }
  if (block.statements.length > 0) block.add('');
  layer.write(block, Later.nothing);
  // With an output, the end can be reached only in a definition whose missing `return` is reported.
  if (block.isOpen && workflow.output) block.close('throw $.unreachable();');

  const usesState =
    usage.reads.has('state') ||
    workflow.state.some(({ name }) => usage.assigns.has(keyOf(targetOf(`state.${name.value}`))));
  if (usesState) stateBinding.push(orchestrator.rereadsState ? 'let state = ' : 'const state = ');
  const builtIns = orchestrator.usedBuiltIns();
  const opening = builtIns.length > 0 ? [['const ', object(builtIns), ' = $;'], ...(state ? [] : [''])] : [];
  return { statements: [...opening, ...block.statements], usage };
}

/** The runtime makes the body a saga, but one with modifiers must have its own inside them. */
function bodyLayer(workflow: Workflow): Layer {
  const steps = layerOf(workflow.steps);
  const { timeout, deadline, stopOnUndoFailure } = workflow;
  if (!(timeout ?? deadline ?? workflow.catch ?? workflow.finally) && !stopOnUndoFailure) return steps;
  const site = new Site();
  return withBoundary(withSaga(steps, stopOnUndoFailure, site), workflow, site);
}

function handlerCode(block: Block, handler: Handler): Doc {
  const { unit, workflow } = block.orchestrator;
  const { declaration, symbol } = unit.event(workflow.name.value, handler.event.value);
  const usage = usageOfSteps(handler.steps);
  const event = [constant('event', declaration.payload)];
  const body = openClosure(block, { usage, parameters: event });
  writeSteps(body, handler.steps, Later.nothing);
  return call('$.on', block.module.use(symbol), closure(`(${parameterList(body, event, usage)}) =>`, body.statements));
}

function scheduleCode({ module, unit, workflow }: Orchestrator, schedule: Schedule, inputType: Doc): Doc {
  const { cron, timezone, input, overlap } = schedule;
  const code =
    input &&
    slotCode(input, environmentOf(module, unit, [input]), `the input of ${workflow.name.value}`, workflow.input);
  return object(
    properties({
      cron: stringLiteral(cron.value),
      timezone: timezone && stringLiteral(timezone.value),
      input: code && [input.kind === 'expression' ? ['(', code, ')'] : code, ' satisfies ', inputType],
      overlap: stringLiteral(overlap),
    }),
  );
}

function requestsCode({ module, unit, workflow }: Orchestrator): Doc | undefined {
  const rows = [...requestFlowsOf({ workflow, declarations: unit.declarations })].map(([{ name }, flow]) =>
    property(name.value, json(routeTableOf(flow))),
  );
  if (rows.length === 0) return undefined;
  return call(module.use({ from: 'wfc/internal/requests', name: 'answering' }), object(rows));
}

function featuresOf({ steps, workflow, unit }: Orchestrator): Features {
  const features: Features = {};
  for (const step of steps) {
    for (const feature of kindOf(step).emit.features?.(step, workflow) ?? []) features[feature] ??= step.id;
    if (retryOf(step, unit)?.some(({ hold }) => hold)) features.hold ??= step.id;
  }
  return features;
}
