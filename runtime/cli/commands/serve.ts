import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { type Command, InvalidArgumentError } from 'commander';
import type { Engine } from '../../client/engine.js';
import { checkToken } from '../../client/token.js';
import { parseDuration } from '../../data/duration.js';
import { isLoopback } from '../../http/access/sources.js';
import { defaultTokensFile } from '../../http/access/tokens.js';
import type { ApiDescription } from '../../http/description.js';
import { type Listening, listen } from '../../http/server.js';
import type { Program } from '../../workflow/program.js';
import { loadActivities } from '../activities.js';
import { compilerFor } from '../compiler.js';
import { withEngine } from '../engine.js';
import { Failure, hasCode, WrongCall } from '../failure.js';
import { importGenerated } from '../generated.js';
import { unknownName } from '../names.js';
import { addSettings, jsonOption, nameList, resolveSettings, type Settings, wholeNumber } from '../settings.js';
import { stopRequested } from '../signals.js';
import { counted, note, print, printJson } from '../terminal.js';
import { namedTokensFile, type TokensFlags, tokensFileOption } from '../tokens-file.js';

interface Flags extends Partial<Settings>, TokensFlags {
  readonly port: number;
  readonly host: string;
  readonly retention?: number;
  readonly concurrency?: number;
  readonly queues?: readonly string[];
  readonly grace?: number;
  readonly json?: boolean;
}

export function define(command: Command): void {
  addSettings(command, 'definitions', 'out', 'db', 'activities')
    .option('--port <number>', 'the port; 0 picks a free one', portNumber, 3500)
    .option('--host <address>', 'the address to listen on; beyond loopback, a token is needed', address, '127.0.0.1')
    .option('--retention <duration>', 'purge an instance this long after its end (default: never)', duration)
    .option('--concurrency <number>', 'activities in flight (default: 100)', positiveNumber)
    .option('--queues <names>', 'run only the activities of these queues, such as gpu,bank', nameList)
    .option('--grace <duration>', 'how long a stop waits for running activities (default: 30s)', duration)
    .addOption(tokensFileOption())
    .addOption(jsonOption())
    .action(serve);
}

async function serve(flags: Flags): Promise<void> {
  const { host, retention, concurrency, queues, grace } = flags;
  // Named from here on, so that the server needs a token even if the file is gone by the time that it listens.
  const tokensFile = namedTokensFile(flags) ?? (existsSync(defaultTokensFile) ? defaultTokensFile : undefined);
  if (!checkToken(process.env.WFC_TOKEN) && !tokensFile && !isLoopback(urlOf(host).hostname)) {
    throw new WrongCall(
      `Anyone who reaches ${host} could run your workflows. Set WFC_TOKEN to listen beyond loopback, or run "wfc token add".`,
    );
  }
  const settings = resolveSettings(flags);
  await (await compilerFor(settings, flags))?.buildProject(settings);
  const { program, api } = await importGenerated<{ program: Program; api: ApiDescription }>(
    settings.out,
    'program',
    'http',
  );
  const declared = program.queues?.map(({ name }) => name) ?? [];
  for (const name of queues ?? []) if (!declared.includes(name)) throw unknownName('queue', name, declared);
  const activities = await loadActivities(settings.activities, program, queues);

  await withEngine(flags, { create: true }, async (engine) => {
    const worker = engine.createWorker(program, activities, { retention, concurrency, queues });
    const stop = stopRequested();
    // The port comes first, so that a server that cannot have it starts no activity.
    const server = await open(engine, api, { ...flags, tokensFile });
    try {
      await worker.start();
      note(`Serving ${counted(api.workflows.length, 'workflow')}. The console is at /, and the API under /api/.`);
      if (flags.json) printJson({ url: server.url });
      else print(server.url);
      await stop;
      note('Stopping, once the running activities have ended.');
    } finally {
      await Promise.all([server.close(), worker.stop({ grace })]);
    }
  });
}

async function open(engine: Engine, api: ApiDescription, { host, port, tokensFile }: Flags): Promise<Listening> {
  try {
    return await listen(engine, api, { host, port, tokensFile });
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE'))
      throw new Failure(`Port ${port} of ${host} is in use. Choose another with --port.`);
    if (hasCode(error, 'EACCES')) throw new Failure(`This user may not listen on port ${port}.`);
    if (hasCode(error, 'EADDRNOTAVAIL')) throw new Failure(`${host} is not an address of this machine.`);
    throw error;
  }
}

function urlOf(host: string): URL {
  return new URL(`http://${isIPv6(host) ? `[${host}]` : host}`);
}

function address(value: string): string {
  const host = value.replace(/^\[(.*)\]$/, '$1');
  if (isIPv6(host) ? URL.canParse(`http://[${host}]`) : /^[\w.-]+$/.test(host) && URL.canParse(`http://${host}`)) {
    return host;
  }
  throw new InvalidArgumentError('It must be an IP address or a host name, with no port.');
}

function portNumber(value: string): number {
  const port = wholeNumber(value);
  if (port > 65_535) throw new InvalidArgumentError('It must be at most 65535.');
  return port;
}

function positiveNumber(value: string): number {
  const number = wholeNumber(value);
  if (number === 0) throw new InvalidArgumentError('It must be at least 1.');
  return number;
}

function duration(value: string): number {
  const millis = parseDuration(value);
  if (millis === undefined) throw new InvalidArgumentError('It must be a duration, such as 90s, 12h or 30d.');
  return millis;
}
