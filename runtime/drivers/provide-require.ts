import { createRequire } from 'node:module';
import { hasRequire } from './has-require.cjs';

/**
 * Call this before loading a CommonJS package. In an ES module from esbuild, such a package cannot load even Node's
 * own modules unless it finds a global `require`. That has to stay, since `pg` asks for some only as it connects.
 */
export function provideRequire(): void {
  if (hasRequire()) return;
  const value = createRequire(import.meta.url);
  Object.defineProperty(globalThis, 'require', { value, writable: true, configurable: true });
}
