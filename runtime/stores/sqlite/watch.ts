import type { Connection } from './connection.js';

const shortestPause = 2;
const longestPause = 100;

/** SQLite tells no one of a commit, so this asks: often while other connections are busy, seldom once they are quiet. */
export function watchForCommits(connection: Connection, onChange: () => void): () => void {
  let seen = dataVersion(connection);
  let pause = shortestPause;
  let timer = setTimeout(look, pause).unref();

  function look(): void {
    const version = dataVersion(connection);
    const hasChanged = version !== seen;
    seen = version;
    pause = hasChanged ? shortestPause : Math.min(pause * 2, longestPause);
    timer = setTimeout(look, pause).unref();
    if (hasChanged) onChange();
  }
  return () => clearTimeout(timer);
}

function dataVersion(connection: Connection): number | undefined {
  try {
    return connection.dataVersion();
  } catch {
    // This counts as a change, and the read that follows it reports the fault.
    return undefined;
  }
}
