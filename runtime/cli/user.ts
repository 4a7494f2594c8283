import { userInfo } from 'node:os';

/** Who runs the command, if the system says. A container's user may have no name. */
export function userName(): string | undefined {
  // Under sudo, the account would name everybody root.
  const { SUDO_USER, USER, USERNAME } = process.env;
  const name = SUDO_USER || accountName() || USER || USERNAME;
  return name?.replace(/\p{Cc}/gu, '').slice(0, 256) || undefined;
}

function accountName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
