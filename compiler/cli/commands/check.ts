import { type Command, Option } from 'commander';
import { exitCodes } from '../../../runtime/cli/failure.js';
import { addSettings, resolveSettings, type Settings } from '../../../runtime/cli/settings.js';
import { counted, note, wantsColor } from '../../../runtime/cli/terminal.js';
import { compile } from '../../compile.js';
import { type Format, formats, locate, renderDiagnostics } from '../../diagnostics/index.js';
import { textsOf } from '../../model/sources.js';
import { parseScenarios } from '../../scenarios/index.js';
import { tally } from '../project.js';
import { readSources } from '../sources.js';

export function define(command: Command): void {
  addSettings(command, 'definitions')
    .addOption(new Option('--format <format>', 'how to print the diagnostics').choices(formats).default('text'))
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
    .action(check);
}

async function check({ format, ...flags }: Partial<Settings> & { format: Format }): Promise<void> {
  const sources = readSources(resolveSettings(flags).definitions);
  const { project, diagnostics: found } = await compile(sources);
  // Scenarios name what the definitions declare, so their mistakes would follow from one there.
  const diagnostics = [
    ...found,
    ...(project ? locate(parseScenarios(sources, project).problems, textsOf(sources)) : []),
  ];
  if (diagnostics.some(({ severity }) => severity === 'error')) process.exitCode = exitCodes.failed;
  process.stdout.write(renderDiagnostics(diagnostics, { format, colour: wantsColor(process.stdout) }));
  if (format !== 'text') return;
  if (diagnostics.length > 0) note();
  note(`Checked ${counted(sources.files.size, 'file')}: ${tally(diagnostics)}`);
}
