/** What a caller who has been admitted may do. */
import { Refusal } from '../../client/calls/errors.js';
import { type Role, roles } from '../../client/calls/roles.js';
import { quote } from '../../client/options.js';
import type { Caller } from './caller.js';

/** Where a server has no tokens, its callers have no name. */
type Admitted = Omit<Caller, 'name'> & Partial<Pick<Caller, 'name'>>;

const withArticle = { reader: 'a reader', caller: 'a caller', operator: 'an operator' };

export class Access {
  constructor(
    private readonly caller: Admitted,
    /** Throws a `Refusal` if the caller would be admitted no longer. */
    readonly confirm: () => void = () => {},
    /** Set where only a new request can tell whether the caller is still admitted. */
    readonly longestStream = Number.POSITIVE_INFINITY,
  ) {}

  get by(): string | undefined {
    return this.caller.name;
  }

  get isRevoked(): boolean {
    try {
      this.confirm();
      return false;
    } catch {
      return true;
    }
  }

  /** Throws a `Refusal`. What names no role is for operators. */
  require(least: Role = 'operator'): void {
    if (roles.indexOf(this.caller.role) < roles.indexOf(least)) {
      throw this.forbidden(`this call needs ${withArticle[least]}`);
    }
  }

  private forbidden(problem: string): Refusal {
    const { name = '', role } = this.caller;
    return new Refusal(403, 'Forbidden', `${quote(name)} is ${withArticle[role]}, and ${problem}`);
  }
}
