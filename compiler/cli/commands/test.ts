import { type Command, Option } from 'commander';
import { exitCodes, Failure } from '../../../runtime/cli/failure.js';
import { loadProgram } from '../../../runtime/cli/generated.js';
import { addSettings, projectLimits, resolveSettings, type Settings } from '../../../runtime/cli/settings.js';
import { note, wantsColor } from '../../../runtime/cli/terminal.js';
import { MemoryStore } from '../../../runtime/stores/memory/store.js';
import type { Case } from '../../../runtime/testing/scenario/case.js';
import { explore } from '../../../runtime/testing/scenario/explore.js';
import { type Coverage, instrument } from '../../../runtime/testing/scenario/instrument.js';
import { runCase } from '../../../runtime/testing/scenario/run-case.js';
import { hasErrors, locate, renderDiagnostics } from '../../diagnostics/index.js';
import type { Project } from '../../model/project.js';
import { type Sources, textsOf } from '../../model/sources.js';
import { parseProject } from '../../parse/index.js';
import { reportCoverage } from '../../scenarios/coverage.js';
import { parseScenarios } from '../../scenarios/index.js';
import { outlineOf } from '../../scenarios/outline.js';
import { buildProject, tally } from '../project.js';
import { readSources } from '../sources.js';
import { jsonReporter } from '../testing/json.js';
import { junitReporter } from '../testing/junit.js';
import { hasFailed, type Outcome } from '../testing/reporter.js';
import { textReporter } from '../testing/text.js';

const reporters = { text: textReporter(), junit: junitReporter, json: jsonReporter };

interface Flags extends Partial<Settings> {
  readonly explore?: boolean;
  readonly reporter: keyof typeof reporters;
}

export function define(command: Command): void {
  addSettings(command, 'definitions', 'out')
    .argument('[filter]', "run only the cases with this text in their workflow's name, their name or their file's path")
    .option('--explore', 'rerun each case with each call failing, each event withheld and a cancel at each wait')
    .addOption(
      new Option('--reporter <name>', 'how to print the results').choices(Object.keys(reporters)).default('text'),
    )
    .addOption(new Option('--json', 'the same as --reporter json').implies({ reporter: 'json' }))
    .action(test);
}

async function test(filter: string | undefined, flags: Flags): Promise<void> {
  const settings = resolveSettings(flags);
  await buildProject(settings);
  const sources = readSources(settings.definitions);
  const { project } = parseProject(sources);
  const cases = selectCases(sources, project, filter);

  const { program, contracts } = await loadProgram(settings.out);
  const coverage: Coverage = new Map();
  const setup = {
    program: instrument(program, coverage),
    contracts,
    limits: projectLimits(),
    openStore: () => new MemoryStore(),
  };
  // What only a mishap reaches is not covered by a case.
  const exploring = { ...setup, program: instrument(program, new Map()) };
  const outline = outlineOf(project.current);

  const reporter = reporters[flags.reporter];
  const outcomes: Outcome[] = [];
  for (const scenario of cases) {
    const began = performance.now();
    const result = await runCase(setup, scenario);
    const explorations =
      flags.explore && result.findings.length === 0 ? await explore(exploring, scenario, outline) : [];
    const outcome = { ...result, explorations, millis: performance.now() - began };
    outcomes.push(outcome);
    reporter.caseEnded?.(outcome);
  }

  const tested = project.current.workflows.filter(({ name }) => filter === undefined || coverage.get(name.value)?.size);
  reporter.finish(outcomes, reportCoverage(sources, tested, coverage));
  if (outcomes.some(hasFailed)) process.exitCode = exitCodes.failed;
}

function selectCases(sources: Sources, project: Project, filter: string | undefined): Case[] {
  const { cases, problems } = parseScenarios(sources, project);
  const diagnostics = locate(problems, textsOf(sources));
  if (diagnostics.length > 0) note(renderDiagnostics(diagnostics, { colour: wantsColor(process.stderr) }));
  if (hasErrors(problems)) throw new Failure(`The scenarios have ${tally(diagnostics)}`);
  if (cases.length === 0)
    throw new Failure(`${sources.root} has no scenario: a document that begins with "test: Name"`);

  const wanted = (filter ?? '').toLowerCase();
  const selected = cases.filter(({ workflow, name, place }) =>
    [`${workflow} ${name}`, place].some((text) => text.toLowerCase().includes(wanted)),
  );
  if (selected.length === 0) throw new Failure(`No case matches ${JSON.stringify(filter)}`);
  return selected;
}
