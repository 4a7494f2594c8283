/** An `import()` costs time even when the module is loaded. One that fails is tried again. */
export function loadOnce<Module>(load: () => Promise<Module>): () => Module | Promise<Module> {
  let loaded: Module | undefined;
  const keep = (module: Module): Module => (loaded = module);
  return () => loaded ?? load().then(keep);
}
