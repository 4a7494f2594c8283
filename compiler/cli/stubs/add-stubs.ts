import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Node, Project, type SourceFile, ts } from 'ts-morph';
import { Failure } from '../../../runtime/cli/failure.js';
import { defaultExportOf, findHolders, type Holder, namesIn, requiredMembers } from './holders.js';
import { applyInsertions, type Insertion, insertImport, insertMembers, type Style, styleOf } from './insertion.js';
import { importLine, isTypeScript, newFile, type Places } from './new-file.js';

export interface Stubbed {
  readonly text: string;
  readonly added: readonly string[];
}

/** The text of the activities file with a stub for each function that the generated `Activities` needs and it lacks. */
export function addStubs(given: string, places: Places): Stubbed {
  const project = createProject();
  const needed = neededActivities(project, places.out);
  if (needed.size === 0) return { text: given, added: [] };

  const text = given.trim() === '' ? newFile(places) : given;
  const file = project.createSourceFile(resolve(places.activities), text, { overwrite: true });
  checkSyntax(file, places.activities);
  const style = styleOf(file);
  const added = new Set<string>();
  const insertions: Insertion[] = [];
  let namesTheInterface = false;

  for (const holder of holdersIn(file, needed, places.activities)) {
    const present = namesIn(holder, needed);
    const missing = [...needed].filter((name) => !present.has(name));
    if (missing.length === 0) continue;
    if (holder.getSourceFile() !== file) throw cannotPlace(places.activities, missing);
    const annotated = isTypeScript(places.activities) && !isTypedByContext(holder, missing);
    namesTheInterface ||= annotated;
    insertions.push(
      insertMembers(
        holder,
        missing.map((name) => stub(name, annotated, style)),
        style,
      ),
    );
    for (const name of missing) added.add(name);
  }
  if (namesTheInterface && !file.getLocal('Activities'))
    insertions.push(insertImport(file, importLine(places, style), style));
  return { text: applyInsertions(text, insertions), added: [...added] };
}

function createProject(): Project {
  return new Project({
    // For its `paths`.
    tsConfigFilePath: existsSync('tsconfig.json') ? 'tsconfig.json' : undefined,
    skipAddingFilesFromTsConfig: true,
    compilerOptions: {
      strict: true,
      allowJs: true,
      types: [],
      lib: ['lib.es2023.d.ts'],
      target: ts.ScriptTarget.ES2023,
      module: ts.ModuleKind.Preserve,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
    },
  });
}

function neededActivities(project: Project, out: string): ReadonlySet<string> {
  const [declaration] =
    project.addSourceFileAtPath(join(out, 'activities.ts')).getExportedDeclarations().get('Activities') ?? [];
  return new Set(declaration ? requiredMembers(declaration.getType()) : []);
}

function checkSyntax(file: SourceFile, path: string): void {
  const [mistake] = file.getProject().getProgram().getSyntacticDiagnostics(file);
  if (!mistake) return;
  const { line, column } = file.getLineAndColumnAtPos(mistake.getStart());
  throw new Failure(
    `${path}:${line}:${column} ${ts.flattenDiagnosticMessageText(mistake.compilerObject.messageText, ' ')}`,
  );
}

function holdersIn(file: SourceFile, needed: ReadonlySet<string>, path: string): Holder[] {
  const exported = defaultExportOf(file);
  if (!exported) throw new Failure(`${path} has no default export. Add: export default {} satisfies Activities;`);
  const holders = findHolders(exported, needed);
  if (holders.length > 0) return holders;
  // Such as a whole module, from `import * as`.
  const present = requiredMembers((Node.isExportAssignment(exported) ? exported.getExpression() : exported).getType());
  const missing = [...needed].filter((name) => !present.includes(name));
  if (missing.length > 0) throw cannotPlace(path, missing);
  return [];
}

function cannotPlace(path: string, missing: readonly string[]): Failure {
  return new Failure(
    `The default export of ${path} is no object that is written in that file, so there is no place for ${missing.join(', ')}. ` +
      'Name the file that holds the object with --activities, or spread it: export default { ...others } satisfies Activities;',
  );
}

function isTypedByContext(holder: Holder, names: readonly string[]): boolean {
  if (!Node.isObjectLiteralExpression(holder)) return false;
  const context = holder.getContextualType();
  // What an async function returns may also be a promise.
  const options = context?.isUnion() ? context.getUnionTypes() : [context];
  return options.some((type) => names.every((name) => type?.getProperty(name)));
}

function stub(name: string, annotated: boolean, { indent, quote, semicolon }: Style): string[] {
  const signature = annotated
    ? `(_input: Parameters<Activities[${quote}${name}${quote}]>[0]): Promise<never>`
    : '(_input)';
  return [
    `async ${name}${signature} {`,
    `${indent}throw new Error(${quote}${name} is not implemented${quote})${semicolon}`,
    '}',
  ];
}
