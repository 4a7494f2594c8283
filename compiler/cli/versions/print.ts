import { oneLine, print, table } from '../../../runtime/cli/terminal.js';
import { isInUse } from '../recovery/project-definitions.js';
import { type Deployed, isLacking } from './deployed.js';
import type { Need } from './needs.js';
import type { VersionRow } from './rows.js';

export interface VersionReport {
  readonly row: VersionRow;
  readonly deployed: readonly Deployed[] | undefined;
  /** How many different definitions were deployed under its number. */
  readonly distinct: number;
  readonly recovered: readonly (Need & { readonly file: string | null; readonly fingerprint: string })[];
  /** The file of a frozen parent that needs the row's file. */
  readonly parent: string | undefined;
}

export function printVersions(reports: readonly VersionReport[]): void {
  const unpinned = new Set(reports.flatMap(({ row }) => (row.version === null ? row.workflow : [])));
  const rows = reports.map((report) => {
    const { workflow, version, unfinished, failed } = report.row;
    return [
      workflow,
      String(version ?? '-'),
      String(unfinished),
      String(failed),
      verdict(report, unpinned.has(workflow)),
    ];
  });
  for (const line of table([['WORKFLOW', 'VERSION', 'UNFINISHED', 'FAILED', 'DEFINITION'], ...rows])) print(line);
  for (const report of reports) printDefinitions(report);
  if (reports.some(({ deployed }) => deployed?.some(isLacking))) {
    print('\nInstances are on definitions that the project lacks. "wfc recover" writes those into released/.');
  }
}

function verdict({ row, deployed, recovered, parent }: VersionReport, hasUnpinned: boolean): string {
  const { version, unfinished, failed, definition, file } = row;
  if (version === null) return 'not chosen until their first turn';
  if (definition === null) return '';
  if (definition === 'missing')
    return unfinished > 0 ? 'missing: these stall until its frozen file is back' : 'deleted';
  const lack = deployed?.some(isLacking) ? '; another is missing' : '';
  if (definition === 'current') return `${file ? 'current' : 'current, not released'}${lack}`;
  if (recovered.some((each) => each.file === file)) return `recovered${lack}`;
  const elsewhere = deployed?.reduce((sum, each) => sum + (each.definition === 'recovered' ? each.unfinished : 0), 0);
  if (unfinished > (elsewhere ?? 0)) return `${file} is needed${lack}`;
  if (parent) return `${file} is needed by ${parent}${lack}`;
  if (hasUnpinned) return `${file} may be needed by those with no version yet${lack}`;
  return `${file} can be deleted${failed > 0 ? ', unless the failed ones are to be retried' : ''}${lack}`;
}

function printDefinitions({ row, deployed = [], distinct, recovered }: VersionReport): void {
  if (deployed.length + recovered.length === 0) return;
  const several = distinct > 1 ? ` was deployed with ${distinct} different definitions` : '';
  // Each edit that was run in development is saved too, and would bury the rest.
  const shown = deployed.filter((each) => isInUse(each) || each.file !== null);
  print(
    `\n${oneLine(`${row.workflow} version ${row.version}${several}`)}${shown.length + recovered.length > 0 ? ':' : '.'}`,
  );

  const heading = ['FINGERPRINT', 'FIRST SAVED', 'UNFINISHED', 'STALLED', 'RETRYABLE', 'DEFINITION'];
  const rows = shown.map(({ fingerprint, savedAt, unfinished, stalled, retryable, definition, file }) =>
    [
      fingerprint ?? '-',
      savedAt ?? '-',
      unfinished,
      stalled,
      retryable,
      definition === 'current' ? definition : (file ?? definition ?? ''),
    ].map(String),
  );
  if (rows.length > 0) for (const line of table([heading, ...rows])) print(`  ${line}`);
  for (const { file, verdict } of recovered) print(oneLine(`  ${file} ${verdict}`));
}
