/** What `--trace` prints. */
import { filesOf } from './build.js';
import type { Definitions } from './definitions.js';
import type { Deployment, Project } from './deployments.js';
import type { Runs } from './future.js';

export type Trace = (text: string) => void;

export function describeProgram(definitions: Definitions): string {
  return describeFiles(Object.entries(filesOf(definitions)));
}

export function describeDeployment(project: Project, { kind, route, build }: Deployment, index: number): string {
  const before = { ...filesOf(project.definitions), ...project.frozen };
  const after = { ...filesOf(build.definitions), ...(route === 'frozen file edited' && build.frozen) };
  const changed = Object.entries(after).filter(([path, text]) => text !== before[path]);
  return `Edit ${index + 1} of its line: "${kind}" (${route})\n${describeFiles(changed)}`;
}

export function describeRuns(groups: Record<string, Runs>): string {
  return Object.entries(groups)
    .flatMap(([title, runs]) =>
      [...runs].flatMap(([runId, { instance, status, history }]) => [
        `${instance} (${runId}), ${title}: ${status}`,
        ...history.map((event) => `  ${JSON.stringify(event)}`),
      ]),
    )
    .join('\n');
}

function describeFiles(files: readonly (readonly [string, string])[]): string {
  return files.map(([path, text]) => `# ${path}\n${text}`).join('\n');
}
