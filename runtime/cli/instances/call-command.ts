/** The command of a row of the table of calls. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type BulkAction, bulkActions } from '../../client/bulk/types.js';
import {
  type Call,
  checkValues,
  type Parameter,
  type PlainCommand,
  type RequestOf,
  type TypedContext,
  type Values,
  workflowOf,
} from '../../client/calls/call.js';
import { type CallName, type Calls, calls, listFilter } from '../../client/calls/table.js';
import { parseDuration } from '../../data/duration.js';
import { type Status, statuses } from '../../data/status.js';
import { listOf } from '../../data/words.js';
import { addUrlOption, type EngineFlags, withEngine, withServer } from '../engine.js';
import { WrongCall } from '../failure.js';
import { readJsonArgument } from '../json-argument.js';
import {
  addSettings,
  isoTime,
  jsonOption,
  notEmpty,
  projectLimits,
  resolveSettings,
  wholeNumber,
} from '../settings.js';
import { oneLine, print, printJson } from '../terminal.js';
import { userName } from '../user.js';

export interface InstanceFlags extends EngineFlags {
  readonly json?: boolean;
}

export type CommandRequest<Name extends CallName> = RequestOf<Calls[Name]>;

/** What a command does beyond reading the row's arguments and flags. */
export interface CommandModule<Request = Values> {
  /** Adds the flags that are no parameter of the call. */
  define?(command: Command): void;
  run(request: Request, flags: InstanceFlags): Promise<void>;
}

/** JSON is read later, since it may be in a file. */
const parsers = {
  name: notEmpty,
  count: wholeNumber,
  time: isoTime,
  duration,
  statuses: addStatuses,
  texts: addText,
  json: String,
};

export function defineCall(command: Command, name: CallName, module?: CommandModule): void {
  const call: Call = calls[name];
  const parameters = Object.entries(call.parameters);
  const action = bulkActions.find((known) => known === name);
  for (const [key, parameter] of parameters) {
    // With --all there is no id, so what is missing can be told only later.
    const isRequired = parameter.required && !action;
    if (parameter.argument) command.argument(isRequired ? `<${key}>` : `[${key}]`, parameter.argument);
    if (parameter.flag) command.addOption(toOption(key, parameter, parameter.flag));
  }
  module?.define?.(command);
  addSettings(command, 'db', ...(call.isTyped ? (['definitions', 'out'] as const) : []));
  addUrlOption(command).addOption(jsonOption());
  const onlyWithAll = action ? addAllOptions(command, call) : [];

  command.action(async () => {
    const flags = command.opts();
    const positional = action ? argumentsOf(command, call, onlyWithAll) : [...command.processedArgs];
    const given: Record<string, unknown> = {};
    for (const [key, { argument, flag, parser }] of parameters) {
      const value = argument ? positional.shift() : flag && flags[key];
      given[key] = parser === 'json' ? await readJsonArgument(value, argument ? `The ${key}` : toFlag(key)) : value;
    }
    given.by ??= userName();
    if (action && flags.all) return runOnAll(action, given, flags);
    const request = checkValues(call.parameters, given, projectLimits());
    if (module) return module.run(request, flags);

    const answer = await makeCall(name, request, flags);
    const { line, json } = call.command as PlainCommand;
    if (flags.json) printJson(json?.(request, answer) ?? answer ?? { id: request.id, action: name });
    else print(oneLine(line(request, answer)));
  });
}

/** Gives the options that have no meaning without `--all`. One that the call has itself is also a filter then. */
function addAllOptions(command: Command, call: Call): Option[] {
  const filters = Object.entries<Parameter>(listFilter).flatMap(([key, parameter]) =>
    parameter.flag && !call.parameters[key]?.flag ? [toOption(key, parameter, parameter.flag)] : [],
  );
  const options = [
    ...filters,
    new Option('--rate <rate>', 'at most this many, such as 50 (a second) or 600/m'),
    new Option('--yes', 'do not ask first'),
    new Option('--dry-run', 'only show which it would be'),
  ];
  command.optionsGroup('Many at once:').option('--all', 'in place of an id: every instance that fits these filters');
  for (const option of options) command.addOption(option);
  command.optionsGroup('');
  return options;
}

/** With `--all`, they begin with an `undefined` for the id. */
function argumentsOf(command: Command, call: Call, onlyWithAll: readonly Option[]): unknown[] {
  const flags = command.opts();
  const stray = flags.all ? undefined : onlyWithAll.find((option) => flags[option.attributeName()] !== undefined);
  if (stray) throw new WrongCall(`${stray.long} goes with --all, in place of an id.`);
  const given = flags.all ? [undefined, ...command.args] : [...command.args];
  const wanted = Object.entries(call.parameters).filter(([, { argument }]) => argument);
  if (given.length > wanted.length) throw new WrongCall('--all stands in place of an id, so give only one of the two.');
  const [missing] = wanted.slice(given.length).find(([, { required }]) => required) ?? [];
  if (missing === undefined) return given;
  throw new WrongCall(`missing required argument '${missing}'${missing === 'id' ? ', or else --all' : ''}`);
}

async function runOnAll(action: BulkAction, given: Values, flags: InstanceFlags): Promise<void> {
  await (await import('./all-command.js')).runOnAll(action, given, flags);
}

async function makeCall(name: CallName, request: Values, flags: InstanceFlags): Promise<unknown> {
  if (flags.url) return withServer<unknown>(flags.url, (server) => server.calls[name](request));
  const call: Call = calls[name];
  return withEngine(flags, { create: false, id: request.id as string | undefined }, async (engine) => {
    if (!call.isTyped) return call.serve(request, { engine } as TypedContext);
    const workflow = await workflowOf(engine, request);
    const { findContract, loadContracts } = await import('./contracts.js');
    const contract = findContract(await loadContracts(resolveSettings(flags)), workflow);
    return call.serve(request, { engine, contract });
  });
}

function toFlag(key: string): string {
  return `--${key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

function toOption(key: string, { schema, parser, required }: Parameter, [value, help]: readonly string[]): Option {
  const option = new Option(`${toFlag(key)} <${value}>`, help).makeOptionMandatory(required === true);
  if (typeof schema === 'object' && Array.isArray(schema.enum)) return option.choices(schema.enum);
  const parse = (parser ? parsers[parser] : String) as (text: string, earlier?: unknown) => unknown;
  return option.argParser((text, earlier) => {
    // To keep only the last would act on other instances than were meant.
    if (earlier !== undefined && !Array.isArray(earlier)) throw new InvalidArgumentError('It may be given only once.');
    return parse(text, earlier);
  });
}

function duration(text: string): string {
  if (parseDuration(text) === undefined) throw new InvalidArgumentError('It must be a duration, such as 30s or 7d.');
  return text;
}

function addText(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function addStatuses(text: string, earlier: Status[] = []): Status[] {
  const given = text.split(',').map((word) => {
    const status = statuses.find((known) => known.toLowerCase() === word.trim().toLowerCase());
    if (!status) throw new InvalidArgumentError(`A status is ${listOf(statuses)}.`);
    return status;
  });
  return [...earlier, ...given];
}
