import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { toJson } from '../data/json.js';
import { checkExactIntegers } from '../data/wire.js';
import { Failure, hasCode } from './failure.js';
import { projectLimits } from './settings.js';
import { syntaxAdvice } from './syntax-advice.js';
import { oneLine } from './terminal.js';
import { decodeText } from './text-file.js';

/** The value of a JSON argument: inline JSON, `@file` (JSON or YAML), or `-` for stdin. `name` is its flag. */
export async function readJsonArgument(argument: string | undefined, name: string): Promise<unknown> {
  // JSON would turn YAML's `.inf` into null on its way to a server.
  return argument === undefined ? undefined : toJson(await readValue(argument, name), name, projectLimits());
}

async function readValue(argument: string, name: string): Promise<unknown> {
  if (argument === '-') return readDocument(process.stdin, 'stdin');
  if (argument.startsWith('@')) {
    const path = argument.slice(1);
    if (path === '') throw new Failure(`${name} needs a file's name after the @`);
    return readDocument(createReadStream(path), path);
  }
  try {
    return parseJson(argument, name);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Failure(
      `${name} is not JSON: ${error.message}\nWrite JSON, as in '{"id": "a1"}' or '"text"', or name a file with @path.`,
    );
  }
}

async function readDocument(stream: Readable, name: string): Promise<unknown> {
  const text = decodeText(await readBounded(stream, name), name);
  if (text.trim() === '') throw new Failure(`${name} is empty`);
  try {
    return parseJson(text, name);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // YAML would take a slip in JSON, such as `tru`, for text.
    if (/\.json$/i.test(name))
      throw new Failure(`${name} is not JSON: ${oneLine(error.message)}${syntaxAdvice(text, 'json')}`);
    const { parseYamlValue } = await import('./yaml-value.js');
    return parseYamlValue(text, name);
  }
}

async function readBounded(stream: Readable, name: string): Promise<Buffer> {
  // Well above the limit on a payload, to leave room for indentation and comments.
  const mostMebibytes = 8 * Math.ceil(projectLimits().payloadBytes / 2 ** 20);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > mostMebibytes * 2 ** 20) throw new Failure(`${name} is larger than ${mostMebibytes} MiB`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw hasCode(error, 'EISDIR') ? new Failure(`${name} is a folder, where a file belongs`) : error;
  }
  return Buffer.concat(chunks);
}

function parseJson(text: string, name: string): unknown {
  const value: unknown = JSON.parse(text);
  checkExactIntegers(text, name);
  return value;
}
