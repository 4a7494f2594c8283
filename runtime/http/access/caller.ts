/** These types are public, so nothing here may lead to those of Hono, which users do not install. */
import { type Role, roles } from '../../client/calls/roles.js';

export interface Caller {
  /** History keeps it, as `by`. */
  readonly name: string;
  readonly role: Role;
}

/** Says who makes a request, or gives `null` or `undefined` if the service does not know. It must not read the body. */
export type Authorize = (request: Request) => Caller | null | undefined | Promise<Caller | null | undefined>;

/** Why `value` is no `Caller`, if it is none. */
export function faultOfCaller(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null) return 'it is no object';
  const { name, role }: { readonly [Key in keyof Caller]?: unknown } = value;
  if (typeof name !== 'string' || !/^[^\p{Cc}\p{Cs}]{1,200}$/u.test(name)) {
    return 'its name must be one line of 1 to 200 characters';
  }
  return roles.includes(role as Role) ? undefined : `its role must be one of ${roles.join(', ')}`;
}
