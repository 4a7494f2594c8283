/** The browser's files, which `build.ts` writes into one module so that a service's own bundler can carry them. */
export interface Asset {
  readonly type: string;
  readonly text: string;
}

/** By file name. Each name holds a hash of the text. */
export const assets: ReadonlyMap<string, Asset>;
export const page: string;
