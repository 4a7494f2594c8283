import type { VersionDescription } from '../../../runtime/http/description.js';
import { diagramOf } from '../../graph/diagram.js';
import { carriedTypesOf } from '../../model/events.js';
import { keyedEventsOf } from '../../model/keyed.js';
import type { GeneratedFile } from '../origin.js';
import { json } from '../printer/literals.js';
import { Module } from '../printer/module.js';
import type { SourceOutput } from '../source-output.js';
import { render } from '../templates.js';
import { PublishedSchemas } from '../types/published.js';
import type { Version, Versions } from '../versions.js';

export function httpFile(output: SourceOutput, workflows: readonly Versions[]): GeneratedFile {
  const described = workflows.map((versions) => {
    const numbered = versions.filter(isFirstOfItsNumber);
    const recovered = versions.filter((version) => !numbered.includes(version));
    return {
      name: versions[0].workflow.name.value,
      versions: numbered.map(describe),
      ...(recovered.length > 0 && { recovered: recovered.map(describe) }),
    };
  });
  const body = ["export const workflows: ApiDescription['workflows'] = ", json(described), ';'];
  return render('source-http', new Module(output.pathOf('http')), { source: output.source, body });
}

function isFirstOfItsNumber({ workflow }: Version, index: number, versions: readonly Version[]): boolean {
  return workflow.version !== versions[index - 1]?.workflow.version;
}

function describe({ workflow, unit }: Version): VersionDescription {
  const { version, description, input, output, events } = workflow;
  const { state } = unit.workflow(workflow.name.value);
  const keyed = keyedEventsOf(workflow);
  const requests = events.filter(({ reply }) => reply);
  const schemas = new PublishedSchemas(unit.types.table, [input, output, state, ...carriedTypesOf(workflow)]);
  return {
    version,
    description,
    input: input && schemas.of(input),
    output: output && schemas.of(output),
    state: state && schemas.of(state),
    events: events
      .filter(({ reply }) => !reply)
      .map((event) => ({
        name: event.name.value,
        payload: event.payload && schemas.of(event.payload),
        ...(keyed.includes(event) && { isKeyed: true }),
      })),
    ...(requests.length > 0 && {
      requests: requests.map(({ name, payload, reply }) => ({
        name: name.value,
        input: payload && schemas.of(payload),
        output: reply?.output && schemas.of(reply.output),
      })),
    }),
    $defs: schemas.definitions(),
    diagram: diagramOf(workflow, unit.namespace),
  };
}
