exports.hasRequire = () => {
  try {
    require('node:events');
    return true;
  } catch {
    return false;
  }
};
