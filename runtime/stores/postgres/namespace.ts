import { createHash } from 'node:crypto';

export const defaultSchema = 'wfc';

/** SQL for a number that differs between the schemas of one database. Advisory locks on a schema's data include it. */
export const schemaNumber = `'wfc.keys'::regclass::oid::integer`;

/** All that keeps one schema of a database apart from the others. */
export class Namespace {
  /** For notifications. The schema's own name may be a channel of the service. */
  readonly channel: string;
  /** Stands for the name in a lock, where the schema may not exist yet. */
  readonly hash: number;

  constructor(readonly name: string = defaultSchema) {
    // It also stands inside string constants and the bodies of functions, where quoting would not be enough.
    if (typeof name !== 'string' || !/^(?!pg_|information_schema$)[\w-]{1,63}$/.test(name)) {
      throw new TypeError(
        "A schema's name must be 1 to 63 ASCII letters, digits, _ or -, and not information_schema or begin with pg_.",
      );
    }
    const digest = createHash('sha256').update(name).digest();
    this.channel = this.isDefault ? name : `wfc_${digest.toString('hex', 0, 16)}`;
    this.hash = digest.readInt32BE();
  }

  get isDefault(): boolean {
    return this.name === defaultSchema;
  }

  /** SQL is written with `wfc.table`. It must hold no value but as a parameter. */
  qualify(sql: string): string {
    return this.isDefault ? sql : sql.replace(/\bwfc\./g, `"${this.name}".`);
  }
}
