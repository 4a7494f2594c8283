// Only a `require` in a `try` is at once synchronous, followed by bundlers, and allowed by them to be missing.
exports.load = (explain) => {
  try {
    return require('better-sqlite3');
  } catch (error) {
    throw explain(error);
  }
};
