import { existsSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Engine } from '../client/engine.js';
import type { RemoteEngine } from '../engines/remote/engine.js';
import { RemoteError } from '../engines/remote/errors.js';
import { Failure, WrongCall } from './failure.js';
import { projectLimits, resolveSettings, type Settings } from './settings.js';

export interface EngineFlags extends Partial<Settings> {
  readonly url?: string;
}

/** With `create: false`, a missing SQLite file is an error and stays missing. */
export interface Opening {
  readonly create: boolean;
  /** The instance that the command is about. */
  readonly id?: string;
}

export function addUrlOption(command: Command): Command {
  const option = new Option('--url <url>', 'a wfc server, in place of --db; its token is $WFC_TOKEN');
  return command.addOption(option.argParser(serverUrl).conflicts(['db', 'schema']));
}

function serverUrl(value: string): string {
  if (/^https?:\/\//i.test(value) && URL.canParse(value)) return value;
  throw new InvalidArgumentError('It must be like http://127.0.0.1:3500.');
}

export function isPostgres(db: string): boolean {
  return /^postgres(ql)?:\/\//i.test(db);
}

export function refuseOtherUrl(db: string): void {
  // The rest of a URL may hold a password.
  const scheme = /^[a-z][a-z\d+.-]+:\/\//i.exec(db)?.[0];
  if (scheme) throw new WrongCall(`--db takes a path or a postgres:// URL, not ${scheme}. For a server, use --url.`);
}

export async function openDatabase(
  { db, schema }: Pick<Settings, 'db' | 'schema'>,
  { create, id }: Opening,
): Promise<Engine> {
  if (isPostgres(db)) {
    const { postgres } = await import('../postgres.js');
    const limits = projectLimits();
    try {
      return postgres(db, { limits, schema });
    } catch (error) {
      throw error instanceof TypeError ? new WrongCall(error.message) : error;
    }
  }
  refuseOtherUrl(db);
  if (!create && !existsSync(db)) {
    const instance = id === undefined ? '' : `no instance ${JSON.stringify(id)}, and `;
    throw new Failure(`There is ${instance}no database at ${db}. Name yours with --db or WFC_DB.`);
  }
  const { sqlite } = await import('../sqlite.js');
  return sqlite(db, { limits: projectLimits() });
}

/** Opens the server of `--url`, or else the database; closes it after `use`. */
export async function withEngine<Result>(
  flags: EngineFlags,
  opening: Opening,
  use: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  if (flags.url) return withServer(flags.url, use);
  const engine = await openDatabase(resolveSettings(flags), opening);
  try {
    return await use(engine);
  } finally {
    await engine.close();
  }
}

export async function withServer<Result>(url: string, use: (engine: RemoteEngine) => Promise<Result>): Promise<Result> {
  const { remoteEngine } = await import('../engines/remote/engine.js');
  const token = process.env.WFC_TOKEN || undefined;
  const engine = remoteEngine(url, { token, limits: projectLimits() });
  try {
    return await use(engine);
  } catch (error) {
    if (!(error instanceof RemoteError) || error.status !== 401) throw error;
    throw new Failure(
      `The server ${token ? 'refuses this token' : 'needs a token'}. Set WFC_TOKEN to one that it has.`,
    );
  } finally {
    await engine.close();
  }
}
