import { readFileSync, type Stats, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Logger } from '../../client/worker.js';
import { defaultTokensFile, parseTokens, type StoredToken } from './tokens.js';

/** A file's times are coarse, so one that has just changed may change again and look the same. */
const settlingMillis = 2000;

/** The tokens that a file holds now. It is looked at for each request, since a watcher would be late or miss a change. */
export class FollowedTokens {
  private readonly path: string | undefined;
  private isInUse: boolean;
  private byHash: ReadonlyMap<string, StoredToken> | undefined = new Map();
  private text: string | undefined;
  private settled: Stats | undefined;
  private problem: string | undefined;

  /** A file that is `named` is in use even if it is missing. A blank name is no file at all. */
  constructor(
    named: string | undefined,
    private readonly logger: Pick<Logger, 'error'>,
  ) {
    if (named !== undefined && typeof named !== 'string') throw new TypeError('tokensFile must be a path');
    this.path = named?.trim() === '' ? undefined : resolve(named ?? defaultTokensFile);
    this.isInUse = Boolean(named?.trim());
    this.look();
  }

  /** Once it has been so it stays so, whatever becomes of the file. */
  get isRequired(): boolean {
    if (!this.isInUse) this.look();
    return this.isInUse;
  }

  /** By hash. It is `undefined` while the file cannot be used. */
  current(): ReadonlyMap<string, StoredToken> | undefined {
    this.look();
    return this.byHash;
  }

  private look(): void {
    if (this.path === undefined) return;
    try {
      const stats = statSync(this.path, { throwIfNoEntry: false });
      if (stats) this.read(this.path, stats);
      else if (this.isInUse) this.lose('it is missing', new Map());
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === 'ENOTDIR' && !this.isInUse) return;
      this.isInUse = true;
      this.lose(message, undefined);
    }
  }

  private read(path: string, stats: Stats): void {
    this.isInUse = true;
    const { settled } = this;
    if (settled?.ino === stats.ino && settled.ctimeMs === stats.ctimeMs && settled.size === stats.size) return;
    if (!stats.isFile()) throw new Error('it is no file');
    const isSettled = Date.now() - stats.ctimeMs > settlingMillis;
    const text = readFileSync(path, 'utf8');
    if (text !== this.text) this.byHash = new Map(parseTokens(text).map((token) => [token.sha256, token]));
    this.text = text;
    this.settled = isSettled ? stats : undefined;
    this.problem = undefined;
  }

  private lose(problem: string, left: typeof this.byHash): void {
    this.byHash = left;
    this.text = this.settled = undefined;
    if (problem === this.problem) return;
    this.problem = problem;
    this.logger.error({ file: this.path }, `No token of the tokens file is accepted: ${problem}`);
  }
}
