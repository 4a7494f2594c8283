import type { GeneratedFile } from '../origin.js';
import { block, type Doc, group, indent, join, line, list } from '../printer/doc.js';
import { fieldName, stringLiteral } from '../printer/literals.js';
import { type Export, Module } from '../printer/module.js';
import type { SourceOutput } from '../source-output.js';
import { render } from '../templates.js';
import type { Version, Versions } from '../versions.js';
import { functionsCalledBy } from './activities-file.js';

/** What a worker needs of one source. `orchestrators` has what the file of each version exports. */
export function programFile(
  output: SourceOutput,
  workflows: readonly Versions[],
  orchestrators: ReadonlyMap<Version, { readonly symbol: Export }>,
): GeneratedFile {
  const module = new Module(output.pathOf('program'), ['workflows', 'Calls']);
  const Workflow = module.helperType('Workflow');
  const names = workflows.flat().flatMap((version) => {
    const symbol = orchestrators.get(version)?.symbol;
    return symbol ? module.use({ ...symbol, alias: `${symbol.name}V${version.workflow.version}` }) : [];
  });
  return render('source-program', module, {
    source: output.source,
    Workflow,
    body: list(names),
    calls: block(workflows.map(callsCode)),
  });
}

function callsCode(versions: Versions): Doc {
  const names = new Set(versions.flatMap(functionsCalledBy).map(({ name }) => stringLiteral(name.value)));
  const union = names.size > 0 ? group(indent(join([line, '| '], [...names]))) : 'never';
  return [fieldName(versions[0].workflow.name.value), ': ', union, ';'];
}
