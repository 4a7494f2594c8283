// Only a `require` in a `try` is at once synchronous, followed by bundlers, and allowed by them to be missing.
exports.load = (explain) => {
  try {
    return require('pg');
  } catch (error) {
    throw explain(error);
  }
};
