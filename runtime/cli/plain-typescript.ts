/**
 * A plugin for jiti's Babel, which reads no compiler options. It refuses the code that would then run otherwise than
 * under `tsc`, and mends two kinds of import.
 */

/** The little of Babel's tree that is read here. */
interface Node {
  readonly type: string;
  readonly start: number;
  readonly end: number;
  readonly loc: { readonly start: object };
  readonly source?: { value: string } | null;
  readonly specifiers?: readonly { readonly type: string; readonly local: { readonly name: string } }[];
  readonly superClass?: Node | null;
  readonly key?: { readonly name?: string };
  readonly value?: Node | null;
  readonly declare?: boolean;
  readonly static?: boolean;
}

interface Path {
  readonly node: Node;
  readonly parentPath: Path;
  getSource(): string;
  traverse(visitor: object): void;
  replaceWith(node: unknown): void;
}

export function plainTypeScript({ template }: { template: { ast(code: string): unknown } }): object {
  const visitor = {
    Decorator: ({ node }: Path) => refuse(node, 'a decorator'),
    // Two calls at once would get a module that is half loaded.
    'Import|ImportExpression': ({ node }: Path) => refuse(node, 'import()'),
    ClassProperty: checkField,
    'ImportDeclaration|ExportDeclaration'(path: Path): void {
      const { source, specifiers: [first, second] = [] } = path.node;
      if (!source) return;
      // `./a.js` names `a.ts`, even where an earlier `tsc` left an `a.js` beside that.
      source.value = source.value.replace(/^(\..*)\.js$/, '$1');
      // An import would take a key that is called `default` for the whole file.
      if (source.value.endsWith('.json') && first?.type === 'ImportDefaultSpecifier' && !second)
        path.replaceWith(template.ast(`const ${first.local.name} = require(${JSON.stringify(source.value)});`));
    },
  };
  // Before jiti's own plugins have rewritten anything.
  return { pre: ({ path }: { path: Path }) => path.traverse(visitor) };
}

/** These two depend on `useDefineForClassFields`. */
function checkField(field: Path): void {
  const { node } = field;
  if (node.declare || node.static) return;
  const owner = field.parentPath.parentPath;
  if (!node.value) {
    if (owner.node.superClass && !owner.getSource().includes(`this.${node.key?.name} =`))
      refuse(node, 'a field that only the base class may set');
  } else if (!node.value.type.endsWith('FunctionExpression') && /\bthis\b/.test(field.getSource())) {
    owner.traverse({ TSParameterProperty: () => refuse(node, 'a field that may read a parameter property') });
  }
}

function refuse(node: Node, what: string): never {
  const advice = 'Compile the activities with tsc or esbuild, and name the JavaScript with --activities.';
  throw Object.assign(new Error(`The runtime package does not compile ${what}. ${advice}`), {
    code: 'PARSE_ERROR',
    loc: node.loc.start,
  });
}
