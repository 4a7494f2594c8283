import { relative } from 'node:path';
import { ts } from 'ts-morph';
import { explain, Failure } from '../../runtime/cli/failure.js';
import { type ModuleForm, nodeModuleForm } from '../emit/module-form.js';
import { compilerOptionsFor, findUp, type Read } from './tsconfig.js';

interface Manifest {
  readonly type?: unknown;
  readonly dependencies?: object;
  readonly devDependencies?: object;
}

/** The form that suits the tsconfig.json and the package.json which are nearest to `folder`. */
export function moduleFormFor(folder: string, read: Read): ModuleForm {
  const manifest = nearestManifest(folder, read);
  const configs = compilerOptionsFor(folder, read);
  if (!manifest && configs.length === 0) return nodeModuleForm;

  const isModule = manifest?.type === 'module';
  const packages = { ...manifest?.dependencies, ...manifest?.devDependencies };
  if (!isModule && configs.length === 0) return { extension: '', hasImportMeta: false, refusesModuleSyntax: false };
  // Jest compiles such a package to CommonJS, whatever its tsconfig.json says.
  const hasJest = !isModule && ('jest' in packages || 'ts-jest' in packages);
  const commonJs = configs.filter((options) => isCommonJs(options, isModule));
  const esm = configs.filter((options) => !commonJs.includes(options));

  const takesTs = !hasJest && configs.length > 0 && configs.every(takesTsExtension);
  // Node needs the extension, but Turbopack and Jest do not find x.ts by ./x.js.
  const isRunByNode = !hasJest && !('next' in packages) && (configs.length === 0 || esm.some(emits));
  const extension = takesTs ? '.ts' : isRunByNode || esm.some(followsNode) ? '.js' : '';
  return {
    extension,
    hasImportMeta: commonJs.length === 0 && (isModule || extension !== ''),
    refusesModuleSyntax: commonJs.some((options) => options.verbatimModuleSyntax),
  };
}

function nearestManifest(folder: string, read: Read): Manifest | undefined {
  const path = findUp('package.json', folder, read);
  try {
    return path && JSON.parse(read(path) ?? '');
  } catch (error) {
    throw new Failure(`${relative('.', path ?? '')} is not JSON: ${explain(error)}`);
  }
}

/** Whether package.json decides what a file is, and an ES module must name extensions. */
function followsNode({ module = ts.ModuleKind.None, moduleResolution }: ts.CompilerOptions): boolean {
  const { Node16, NodeNext } = ts.ModuleResolutionKind;
  const isNodeModule = module >= ts.ModuleKind.Node16 && module <= ts.ModuleKind.NodeNext;
  return isNodeModule || moduleResolution === Node16 || moduleResolution === NodeNext;
}

function isCommonJs(options: ts.CompilerOptions, isModule: boolean): boolean {
  if (followsNode(options) || options.module === undefined) return !isModule;
  return options.module < ts.ModuleKind.ES2015;
}

function emits({ noEmit, emitDeclarationOnly }: ts.CompilerOptions): boolean {
  return !noEmit && !emitDeclarationOnly;
}

function takesTsExtension(options: ts.CompilerOptions): boolean {
  return options.allowImportingTsExtensions ?? options.rewriteRelativeImportExtensions ?? false;
}
