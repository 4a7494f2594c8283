import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { Argument, type Command, Option } from 'commander';
import { type Role, roles } from '../../client/calls/roles.js';
import { changeFile } from '../../disk/change-file.js';
import {
  defaultTokensFile,
  formatTokens,
  hashOf,
  mainTokenName,
  parseTokens,
  type StoredToken,
} from '../../http/access/tokens.js';
import { explain, Failure, WrongCall } from '../failure.js';
import { addSettings, jsonOption } from '../settings.js';
import { note, oneLine, print, printJson, table } from '../terminal.js';
import { namedTokensFile, type TokensFlags, tokensFileOption } from '../tokens-file.js';

interface Flags extends TokensFlags {
  readonly role?: Role;
  readonly json?: boolean;
}

const actions = ['add', 'remove', 'list'] as const;

export function define(command: Command): void {
  addSettings(command)
    .addArgument(new Argument('[action]', 'without one, it lists the tokens').choices(actions))
    .argument('[name]', "the token's name, which history keeps")
    .addOption(new Option('--role <role>', 'for add: what the token may do').choices(roles))
    .addOption(tokensFileOption())
    .addOption(jsonOption())
    .action(run);
}

async function run(action: (typeof actions)[number] = 'list', name: string | undefined, flags: Flags): Promise<void> {
  const path = namedTokensFile(flags) ?? defaultTokensFile;
  if (action !== 'add' && flags.role) throw new WrongCall('Only "wfc token add" takes --role.');
  if (action === 'list') {
    if (name !== undefined) throw new WrongCall('"wfc token list" takes no name.');
    return list(path, flags);
  }
  if (name === undefined) throw new WrongCall(`Name the token, as in "wfc token ${action} NAME".`);
  await (action === 'add' ? add : remove)(path, name, flags);
}

async function add(path: string, name: string, { role, json }: Flags): Promise<void> {
  // With no space, a name cannot read as "ada via ci".
  if (!/^\w[\w.@-]{0,63}$/.test(name)) {
    throw new WrongCall(
      'A name has up to 64 ASCII letters, digits and _ . @ -, and begins with none of the last three.',
    );
  }
  if (name === mainTokenName) throw new WrongCall(`${name} is the name of the token in that variable.`);
  if (!role) throw new WrongCall(`Say what the token may do, with --role ${roles.join('|')}.`);

  const token = `wfc_${randomBytes(32).toString('hex')}`;
  await changeFile(path, (text) => {
    const tokens = parse(path, text);
    if (tokens.some((other) => other.name === name)) {
      throw new Failure(`${path} already has a token named ${name}. Remove it first, or choose another name.`);
    }
    const addedAt = new Date().toISOString();
    return formatTokens([...tokens, { name, role, sha256: hashOf(token), addedAt }]);
  });
  note(oneLine(`Added the ${role} ${name} to ${path}. Keep its token now: it cannot be shown again.`));
  if (json) printJson({ name, role, token });
  else print(token);
}

/** The file stays even with no token left, so that a server which starts later is not open to all. */
async function remove(path: string, name: string, { json }: Flags): Promise<void> {
  if (!existsSync(path)) throw new Failure(`There is no tokens file at ${path}. Name yours with --tokens-file.`);
  await changeFile(path, (text) => {
    const tokens = parse(path, text);
    const others = tokens.filter((token) => token.name !== name);
    if (others.length < tokens.length) return formatTokens(others);
    throw new Failure(`${path} has no token named ${JSON.stringify(name)}. "wfc token list" shows those that it has.`);
  });
  if (json) printJson({ name, action: 'remove' });
  else print(oneLine(`Removed ${name}`));
}

function list(path: string, { json }: Flags): void {
  const stored = existsSync(path) ? parse(path, readFileSync(path, 'utf8')) : [];
  const tokens = stored.map(({ name, role, addedAt }) => ({ name, role, addedAt }));
  const rows = tokens.map(({ name, role, addedAt = '-' }) => [name, role, String(addedAt)]);
  if (json) printJson(tokens);
  else if (tokens.length === 0) note(oneLine(`No tokens in ${path}`));
  else print(table([['NAME', 'ROLE', 'ADDED'], ...rows]).join('\n'));
}

function parse(path: string, text: string): StoredToken[] {
  try {
    return parseTokens(text);
  } catch (error) {
    throw new Failure(`${path} is no file of tokens: ${explain(error)}. It is left as it is.`);
  }
}
