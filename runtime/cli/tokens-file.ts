import { Option } from 'commander';
import { defaultTokensFile } from '../http/access/tokens.js';
import { notEmpty } from './settings.js';

export interface TokensFlags {
  readonly tokensFile?: string;
}

export function tokensFileOption(): Option {
  const help = `the file of named tokens (default: $WFC_TOKENS_FILE, else ${defaultTokensFile})`;
  return new Option('--tokens-file <file>', help).argParser(notEmpty);
}

/** It is `undefined` where the default holds. */
export function namedTokensFile({ tokensFile }: TokensFlags): string | undefined {
  return tokensFile ?? (process.env.WFC_TOKENS_FILE || undefined);
}
