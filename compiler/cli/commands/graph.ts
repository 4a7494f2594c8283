import { type Command, Option } from 'commander';
import { unknownName } from '../../../runtime/cli/names.js';
import { addSettings, resolveSettings, type Settings } from '../../../runtime/cli/settings.js';
import { diagramOf } from '../../graph/diagram.js';
import { mermaidOf } from '../../graph/mermaid.js';
import { svgOf } from '../../graph/svg.js';
import { compileProject } from '../project.js';

const formats = ['mermaid', 'svg'] as const;

type Flags = Partial<Settings> & { format: (typeof formats)[number] };

export function define(command: Command): void {
  addSettings(command, 'definitions')
    .argument('<name>', 'the workflow')
    .addOption(new Option('--format <format>', 'Mermaid text, or a standalone SVG').choices(formats).default('mermaid'))
    .action(graph);
}

async function graph(name: string, { format, ...flags }: Flags): Promise<void> {
  const { current } = (await compileProject(resolveSettings(flags))).project;
  const workflow = current.workflows.find((each) => each.name.value === name);
  if (!workflow) {
    const known = current.workflows.map((each) => each.name.value);
    throw unknownName('workflow', name, known);
  }
  const diagram = diagramOf(workflow, current);
  process.stdout.write(format === 'svg' ? svgOf(diagram, name) : mermaidOf(diagram));
}
