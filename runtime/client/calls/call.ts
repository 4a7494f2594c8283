/** What a row of `table.ts` says. */
import type { Contract, QueueDeclaration } from '../../data/declarations.js';
import type { Limits } from '../../data/limits.js';
import type { Engine, InstanceRef } from '../engine.js';
import type { Role } from './roles.js';
import type { Schema } from './schema.js';

export type Values = Readonly<Record<string, unknown>>;

export interface ValueType<Value = unknown> {
  readonly schema: Schema;
  /** Throws `InvalidData`. `value` may be anything, and `given` holds the call's other values, unchecked. */
  check(value: unknown, name: string, limits: Limits, given: Values): Value;
  /** From the text in a query to what `check` takes. */
  fromQuery?(text: string): unknown;
  /** From what `check` gives to what `remote` sends. */
  toWire?(value: Value): unknown;
  /** A query may give it more than once. */
  readonly isList?: true;
  /** How a command reads it, unless as it is written. */
  readonly parser?: 'name' | 'count' | 'time' | 'duration' | 'statuses' | 'texts' | 'json';
}

export interface Parameter extends ValueType {
  readonly in: 'path' | 'query' | 'header' | 'body';
  readonly required?: true;
  readonly default?: unknown;
  /** For the OpenAPI document. */
  readonly description?: string;
  /** Its help, if the command takes it as an argument. */
  readonly argument?: string;
  /** If the command takes it as `--its-name <value>`. */
  readonly flag?: readonly [value: string, help: string];
}

export type Parameters = Readonly<Record<string, Parameter>>;

/** The values of a call, once they are checked. */
export type Checked<Of extends Parameters> = {
  readonly [Name in keyof Of]:
    | ReturnType<Of[Name]['check']>
    | (Of[Name] extends { required: true } | { default: unknown } ? never : undefined);
};

export interface Context {
  readonly engine: Engine;
  /** Who the caller is known to be, such as a token's name. It becomes part of the parameter `by`. */
  readonly by?: string | undefined;
  /** Those of the server's build. */
  readonly declaredQueues?: readonly QueueDeclaration[];
  readonly contracts?: readonly Contract[];
  /** Aborts when the answer should wait no longer. */
  signal?(): AbortSignal;
}

export interface TypedContext extends Context {
  readonly contract: Contract;
}

/** The method of a handle takes these parameters in order, and then these others in an object. */
export interface HandleMethod<Name = string> {
  readonly arguments?: readonly Name[];
  readonly options?: readonly Name[];
}

export interface PlainCommand<Request = Values, Answer = unknown> {
  readonly summary: string;
  line(request: Request, answer: Answer): string;
  /** For `--json`. By default the answer, or `{ id, action }` if there is none. */
  json?(request: Request, answer: Answer): unknown;
}

/** One that does more than make the call and print a line has a module, which `cli/commands.ts` must name. */
export interface ModuleCommand {
  readonly summary: string;
  readonly hasModule: true;
}

/** In a batch, one that `waits` gives what it has once another is answered. `remote` sends a `slow` one alone. */
export type Pace = 'waits' | 'slow';

type Method = 'GET' | 'POST';

/** What HTTP needs to know of a call. */
export interface Route<Of extends Parameters = Parameters> {
  readonly summary: string;
  /** In the OpenAPI document. By default the row's name. */
  readonly operationId?: string;
  /** Under `/api`. A path that begins with `/instances` also stands under `/workflows/{workflow}`. */
  readonly route: `${Method} /${string}`;
  /** The least that may make the call. By default `operator`. */
  readonly role?: Role;
  readonly parameters: Of;
  /** Otherwise a query with an unknown parameter is refused. */
  readonly ignoresQuery?: true;
  /** By status. A description is by default the summary, and a type JSON. */
  readonly responses: Readonly<
    Record<number, { readonly schema?: Schema; readonly description?: string; readonly type?: string }>
  >;
}

export interface Call<Of extends Parameters = Parameters, Answer = unknown, Given = TypedContext> extends Route<Of> {
  /** Whether `serve` needs the workflow's contract. */
  readonly isTyped?: boolean;
  /** Makes the call, for a route, a handle or a command. What it gives is the body of the response. */
  serve(request: Checked<Of>, context: Given): Answer | Promise<Answer>;
  /** For a call with several responses. */
  statusOf?(answer: Answer): number;
  /** Whether `remote` may repeat a POST that may have arrived. By default it may not. */
  isIdempotent?(request: Partial<Checked<Of>>): boolean;
  /** For a call that may take long, and must not hold up those that are made with it. */
  pace?(request: Partial<Checked<Of>>): Pace | undefined;
  /** `null` if a handle has no such method, or has one of its own. */
  readonly handle: HandleMethod<keyof Of> | null;
  readonly command: PlainCommand<Checked<Of>, Answer> | ModuleCommand | null;
}

export type RequestOf<Row extends Call> = Checked<Row['parameters']>;

export type AnswerOf<Row extends Call> = Awaited<ReturnType<Row['serve']>>;

/** A function that gives a row its type, where `serve` gets a `Given`. */
export function rowsWith<Given extends Context>(isTyped: boolean) {
  return <Of extends Parameters, Answer, Handle extends Call<Of>['handle'], Command>(
    row: Call<Of, Answer, Given> & { readonly handle: Handle; readonly command: Command },
  ): typeof row => ({
    ...row,
    isTyped,
    serve: (request, context) =>
      row.serve(context.by && row.parameters.by ? { ...request, by: via(request.by, context.by) } : request, context),
  });
}

/** Both names are kept, so that nobody can pass as another. */
function via(claimed: unknown, known: string): string {
  return claimed === undefined || claimed === known ? known : `${claimed} via ${known}`;
}

export const call = rowsWith<Context>(false);

/** A call that checks a value against the types of its workflow. */
export const typedCall = rowsWith<TypedContext>(true);

export function routeOf({ route }: Route): { readonly method: Method; readonly path: string } {
  const [method, path] = route.split(' ') as [Method, string];
  return { method, path };
}

/** Of `given`, it reads only the values that `parameters` name. */
export function checkValues<Of extends Parameters>(parameters: Of, given: Values, limits: Limits): Checked<Of> {
  const checked: Record<string, unknown> = {};
  for (const name in parameters) {
    const parameter: Parameter = parameters[name] as Parameter;
    const value = given[name];
    const isAbsent = value === undefined && !parameter.required;
    checked[name] = isAbsent ? parameter.default : parameter.check(value, name, limits, given);
  }
  return checked as Checked<Of>;
}

/** The workflow of a typed call, whose caller may know only the id. */
export async function workflowOf(engine: Engine, request: Values): Promise<string> {
  const { id, workflow } = request as unknown as InstanceRef;
  return workflow ?? (await engine.describe({ id })).workflow;
}
