/** False where CommonJS has been bundled into an ES module, and nothing stands in for its `require`. */
export function hasRequire(): boolean;
