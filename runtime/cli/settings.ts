import { join } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type Limits, resolveLimits } from '../data/limits.js';
import { parseTime } from '../data/time.js';
import { explain, Failure } from './failure.js';
import { readText } from './text-file.js';

/** Where a project's parts are. Paths are as the user gave them, so relative to the working folder. */
export interface Settings {
  readonly definitions: string;
  readonly out: string;
  /** The path of a SQLite file, or a `postgres://` URL. */
  readonly db: string;
  /** On PostgreSQL. */
  readonly schema?: string | undefined;
  readonly activities: string;
}

export type SettingName = keyof Settings;

const flags: Readonly<Record<SettingName, readonly [flag: string, help: string]>> = {
  definitions: ['--definitions <dir>', 'the folder of YAML definitions (default: definitions)'],
  out: ['--out <dir>', 'the folder of generated code (default: generated)'],
  db: ['--db <path|url>', 'a SQLite file or a postgres:// URL (default: $WFC_DB, else .wfc/wfc.db)'],
  schema: ['--schema <name>', 'the schema on PostgreSQL (default: $WFC_SCHEMA, else wfc)'],
  activities: ['--activities <file>', 'the activities (default: activities.ts in the definitions folder)'],
};

/** Every command takes all these flags, so that a script can pass one set around. Its help shows those that it uses. */
export function addSettings(command: Command, ...used: SettingName[]): Command {
  if (used.includes('db')) used.push('schema');
  for (const [name, [flag, help]] of Object.entries(flags)) {
    command.addOption(new Option(flag, help).argParser(notEmpty).hideHelp(!used.some((shown) => shown === name)));
  }
  return command;
}

export function jsonOption(): Option {
  return new Option('--json', 'print the result as JSON');
}

/** An option's parser. An empty value is most often a shell variable that was not set. */
export function notEmpty(value: string): string {
  if (value === '') throw new InvalidArgumentError('It is empty.');
  return value;
}

/** An option's parser. */
export function wholeNumber(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}

/** An option's parser. */
export function isoTime(value: string): string {
  if (parseTime(value) !== undefined) return value;
  throw new InvalidArgumentError('It must be a date, or a time with its offset, such as 2030-01-31T09:00:00Z.');
}

/** An option's parser. */
export function nameList(text: string, earlier: readonly string[] = []): string[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.includes('')) throw new InvalidArgumentError('It must be names with commas between.');
  return [...earlier, ...names];
}

/** A flag wins over `WFC_DB` and `WFC_SCHEMA`, which win over `"wfc"` in the working folder's package.json. */
export function resolveSettings(given: Partial<Settings>): Settings {
  const configured = configuredSettings();
  const definitions = given.definitions ?? configured.definitions ?? 'definitions';
  return {
    definitions,
    out: given.out ?? configured.out ?? 'generated',
    db: given.db ?? (process.env.WFC_DB || configured.db) ?? join('.wfc', 'wfc.db'),
    schema: given.schema ?? (process.env.WFC_SCHEMA || configured.schema),
    activities: given.activities ?? configured.activities ?? join(definitions, 'activities.ts'),
  };
}

/** The limits of every engine that a command opens: `"wfc.limits"` in package.json, over the defaults. */
export function projectLimits(): Limits {
  const { limits = {} } = configuredSettings();
  try {
    return resolveLimits(limits);
  } catch (error) {
    throw error instanceof TypeError ? new Failure(`"wfc.limits" in package.json: ${error.message}`) : error;
  }
}

/** The flags that would give these settings to another command. */
export function settingArguments(given: Partial<Settings>): string[] {
  return Object.entries(given).flatMap(([name, value]) =>
    Object.hasOwn(flags, name) && value !== undefined ? [`--${name}`, value] : [],
  );
}

/** The working folder's package.json, if it has one. */
export function readManifest(): { readonly type?: unknown; readonly wfc?: unknown } | undefined {
  const text = readText('package.json');
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (error) {
    throw new Failure(`package.json is not JSON: ${explain(error)}`);
  }
}

function configuredSettings(): Partial<Settings> & { readonly limits?: Partial<Limits> } {
  const configured = readManifest()?.wfc ?? {};
  if (!isObject(configured)) {
    throw new Failure('"wfc" in package.json must be an object, such as { "out": "src/generated" }');
  }
  for (const [name, value] of Object.entries(configured)) {
    if (name === 'limits') {
      if (!isObject(value)) throw new Failure('"wfc.limits" in package.json must be like { "steps": 500000 }');
    } else if (!Object.hasOwn(flags, name)) {
      const known = [...Object.keys(flags), 'limits'].join(', ');
      throw new Failure(`"wfc" in package.json has no setting "${name}". It takes ${known}.`);
    } else if (typeof value !== 'string' || value === '') {
      throw new Failure(`"wfc.${name}" in package.json must be a ${name === 'schema' ? 'name' : 'path'}`);
    }
  }
  return configured;
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
