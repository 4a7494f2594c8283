import { createHash } from 'node:crypto';
import type { Client, Connection, FieldDef } from 'pg';
import type { load } from '../../drivers/pg.cjs';
import type { Namespace } from './namespace.js';

export type Driver = ReturnType<typeof load>;
export type Value = Buffer | string | number | boolean | null;
export type Rows = unknown[][];
type Parser = (text: string) => unknown;

/** It is planned once for each connection. */
export interface Statement {
  /** By default, a hash of the text. */
  readonly name?: string;
  readonly text: string;
  readonly values?: readonly Value[];
}

/** By type. Its own, so that parsers which the application gave to `pg` change nothing here. */
export const parsers = new Map<number, Parser>([
  [16, (text) => text === 't'],
  [20, Number],
  [23, Number],
  [25, String],
  [114, JSON.parse],
]);

export const parserFor = (type: number): Parser => parsers.get(type) ?? String;

/** For a query on a client of the service: whatever parsers that has, each value comes as text. */
export const asText = { getTypeParser: () => String };

/** By text, of which there are few, since every value is a parameter. */
const names = new Map<string, string>();

function nameOf(text: string): string {
  let name = names.get(text);
  if (!name) {
    name = `wfc ${createHash('sha256').update(text).digest('base64url').slice(0, 22)}`;
    names.set(text, name);
  }
  return name;
}

export function bytesOf(statements: readonly Statement[]): number {
  let bytes = 0;
  for (const { values = [] } of statements) {
    for (const value of values) bytes += typeof value === 'string' || value instanceof Buffer ? value.length : 8;
  }
  return bytes;
}

const encode = (value: Value): Buffer | string | null =>
  value === null || value instanceof Buffer ? value : String(value);

/**
 * Sends statements with one Sync message behind them all, where `pg` would send one behind each. So the server answers
 * in one packet, skips the rest after an error, and outside a BEGIN runs them as one transaction.
 */
export class Pipeline {
  /** `false` for a statement that was first sent in a group that failed, and may or may not have been prepared. */
  private readonly prepared = new Map<string, boolean>();
  /** By text, how to read each column of a statement that has run. It need not be described again. */
  private readonly columns = new Map<string, readonly Parser[]>();

  constructor(
    private readonly driver: Driver,
    private readonly client: Client,
    private readonly namespace: Namespace,
  ) {}

  /** Gives the rows of each statement. */
  send(statements: readonly Statement[]): Promise<Rows[]> {
    return new Promise((resolve, reject) => {
      const results: Rows[] = [];
      const added: string[] = [];
      let rows: Rows = [];
      let described: readonly Parser[] | undefined;
      const current = (): string => statements[results.length]?.text ?? '';
      const handlers = {
        submit: (connection: Connection) => this.write(connection, statements, added),
        handleRowDescription: ({ fields }: { fields: FieldDef[] }) => {
          described = fields.map((field) => parserFor(field.dataTypeID));
        },
        handleDataRow: ({ fields }: { fields: (string | null)[] }) => {
          described ??= this.columns.get(current());
          rows.push(fields.map((text, index) => (text === null ? null : described?.[index]?.(text))));
        },
        handleCommandComplete: () => {
          if (!this.columns.has(current())) this.columns.set(current(), described ?? []);
          results.push(rows);
          rows = [];
          described = undefined;
        },
        handleError: (error: unknown) => {
          for (const name of added) this.prepared.set(name, false);
          reject(error);
        },
        handleReadyForQuery: () => resolve(results),
      };
      this.client.query(Object.assign(new this.driver.Query(''), handlers));
    });
  }

  private write(connection: Connection, statements: readonly Statement[], added: string[]): void {
    const { namespace } = this;
    try {
      for (const { text, name: given = nameOf(text), values = [] } of statements) {
        const name = namespace.isDefault ? given : `${given} ${namespace.hash}`;
        const isPrepared = this.prepared.get(name);
        if (isPrepared === false) connection.close({ type: 'S', name }, true);
        if (!isPrepared) {
          connection.parse({ name, text: namespace.qualify(text), types: [] }, true);
          this.prepared.set(name, true);
          added.push(name);
        }
        connection.bind({ statement: name, values: values.map(encode) }, true);
        if (!this.columns.has(text)) connection.describe({ type: 'P' }, true);
        connection.execute({}, true);
      }
      connection.sync();
    } catch (error) {
      // Nothing may follow, or a part of the transaction would be committed.
      connection.stream.destroy(error as Error);
    }
  }
}
