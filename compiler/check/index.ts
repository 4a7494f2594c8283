import { hasErrors, type Problem, reportTo } from '../diagnostics/catalogue.js';
import type { Namespace, Project, Release } from '../model/project.js';
import type { Parsed } from '../parse/index.js';
import { checkActivity } from './activity.js';
import { declare } from './declarations.js';
import { checkQueueUse } from './queue.js';
import { Repairs } from './repairs.js';
import { checkRequests } from './requests.js';
import { checkSearch } from './search.js';
import { checkSpecialNames } from './special-names.js';
import type { Tools } from './table.js';
import { checkCircularTypes, checkType } from './types.js';
import { checkWorkflow } from './workflow.js';

export interface Checked {
  /** Well-formed even when there are errors, so that its types can be checked: what is at fault is `invalid`. */
  readonly project: Project;
  /** Those of the parser too. */
  readonly problems: Problem[];
}

/** Everything that can be known without types: names and scopes, the expression subset, and control flow. */
export function checkProject({ project, problems: parsed, notes }: Parsed): Checked {
  const problems = [...parsed];
  const tools = { report: reportTo(problems), notes, repairs: new Repairs() };
  checkNamespace(project.current, tools);
  checkSpecialNames(project.current, tools.report);
  checkReleases(project.released, tools);

  // Nobody can act on a warning about a frozen file.
  const frozen = new Set(project.released.map(({ file }) => file));
  const kept = problems.filter(({ severity, span }) => severity === 'error' || !frozen.has(span.file));
  const sound = hasErrors(kept) ? tools.repairs.applyTo(project) : project;
  // A repair may have taken out a wait or a reply.
  const faulty = new Set(kept.flatMap(({ severity, span }) => (severity === 'error' ? [span.file] : [])));
  checkRequests(sound.current, faulty, { report: reportTo(kept), notes });
  return { project: sound, problems: kept };
}

function checkNamespace(namespace: Namespace, tools: Tools, isFrozen = false): void {
  const checking = declare(namespace, tools);
  for (const { type } of namespace.types) checkType(type, checking);
  checkCircularTypes(namespace.types, checking);
  for (const { data } of namespace.errors) checkType(data, checking);
  for (const activity of namespace.activities) checkActivity(activity, checking, isFrozen);
  for (const workflow of namespace.workflows) checkWorkflow(workflow, checking);
  for (const workflow of namespace.workflows) checkSearch(workflow, namespace, checking);
  for (const user of [...namespace.activities, ...namespace.workflows]) checkQueueUse(user, checking, isFrozen);
}

function checkReleases(releases: readonly Release[], tools: Tools): void {
  const seen = new Set<string>();
  for (const release of releases) {
    const label = release.isRecovered ? release.file : `${release.workflow.name.value} ${release.workflow.version}`;
    checkNamespace(release.namespace, tools, true);
    // A version that is frozen twice is reported when versions are compared.
    if (seen.has(label) || tools.repairs.removes(release.workflow)) tools.repairs.remove(release);
    seen.add(label);
  }
}
