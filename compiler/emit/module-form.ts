/** What the project's own tools need the generated modules to look like. */
export interface ModuleForm {
  /** What ends the path in an import of another generated file. */
  readonly extension: '.js' | '.ts' | '';
  /** False where the code may be compiled to CommonJS, in which `import.meta` is a syntax error. */
  readonly hasImportMeta: boolean;
  /** True where tsc turns `import` and `export` into CommonJS, but reports each of them as an error. */
  readonly refusesModuleSyntax: boolean;
}

/** ES modules, as Node runs them after tsc. */
export const nodeModuleForm: ModuleForm = { extension: '.js', hasImportMeta: true, refusesModuleSyntax: false };
