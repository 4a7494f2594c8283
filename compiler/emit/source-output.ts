import { globalNames } from './expressions/environment.js';
import { type Export, Module } from './printer/module.js';

/** The names and the files that one definition file has in the output. */
export class SourceOutput {
  readonly types: Module;
  readonly declarations: Module;

  constructor(
    /** It begins the path of each of its files. */
    readonly prefix: string,
    /** The definition file, under the definitions folder. A workflow that has only frozen versions has none. */
    readonly source: string | undefined,
  ) {
    this.types = new Module(this.pathOf('types'));
    const reserved = ['contracts', 'errors', 'Errors', 'Workflows'];
    this.declarations = new Module(this.pathOf('declarations'), [...globalNames, ...reserved]);
  }

  pathOf(part: 'types' | 'validators' | 'declarations' | 'activities' | 'queues' | 'program' | 'http'): string {
    return `${this.prefix}.${part}.ts`;
  }

  declare(name: string, alias = `${name}_`): Export {
    return { ...this.declarations.declare(name, alias), alias };
  }
}
