/** Node's module hooks, which give it modules from memory as if they were files. */
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';

const sources = new Map<string, string>();

export const initialize: InitializeHook<{ url: string; source: string }> = ({ url, source }) => {
  sources.set(url, source);
};

export const resolve: ResolveHook = (specifier, context, next) =>
  sources.has(specifier) ? { url: specifier, shortCircuit: true } : next(specifier, context);

export const load: LoadHook = (url, context, next) =>
  sources.has(url) ? { format: 'module', source: sources.get(url), shortCircuit: true } : next(url, context);
