import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

interface Identity {
  /** Where the pid has a meaning. Containers may share a host name and a disk, and yet not their pids. */
  readonly place: string;
  readonly pid: number;
  /** Tells this process from a later one with its pid. Known only on Linux. */
  readonly startedAt: string | undefined;
}

let own: Identity | undefined;
let ownName: string | undefined;

function ownIdentity(): Identity {
  own ??= {
    place: [
      hostname(),
      ifReadable(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()),
      ifReadable(() => readlinkSync('/proc/self/ns/pid')),
    ].join(' '),
    pid: process.pid,
    startedAt: statusOf(process.pid)?.startedAt,
  };
  return own;
}

export function thisProcess(): string {
  ownName ??= JSON.stringify(ownIdentity());
  return ownName;
}

export function isProcessAlive(name: string): boolean | undefined {
  const { place, pid, startedAt }: Identity = JSON.parse(name);
  if (place !== ownIdentity().place) return undefined;
  const status = statusOf(pid);
  if (status) return !status.isZombie && status.startedAt === startedAt;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return Object(error).code !== 'ESRCH';
  }
}

function statusOf(pid: number): { isZombie: boolean; startedAt: string | undefined } | undefined {
  const text = ifReadable(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  // The fields follow the command's name, which is in brackets and may hold anything.
  const fields = text?.slice(text.lastIndexOf(')') + 2).split(' ');
  return fields && { isZombie: fields[0] === 'Z', startedAt: fields[19] };
}

function ifReadable(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
