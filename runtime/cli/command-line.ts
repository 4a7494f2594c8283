import { Command } from 'commander';
import type { CommandEntry } from './commands.js';
import { exitCodes, explain, Failure, reportFailure } from './failure.js';
import { wfcVersion } from './installation.js';
import { logStray, placeOf } from './stray-errors.js';
import { printable } from './terminal.js';

async function createProgram(
  commands: readonly CommandEntry[],
  args: readonly string[],
  remark?: string,
): Promise<Command> {
  const program = new Command('wfc')
    .description('Durable workflows, declared in YAML, checked at build time and compiled to typed TypeScript.')
    .version(wfcVersion())
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(printable(text)) })
    .exitOverride();
  const wanted = args[0] === 'help' ? args[1] : args[0];
  for (const { name, summary, load } of commands) {
    const command = program.command(name).summary(summary).description(summary);
    if (name === wanted) (await load()).define(command);
  }
  // Set last, so that the commands do not inherit it.
  return remark ? program.addHelpText('after', `\n${remark}`).showHelpAfterError(remark) : program;
}

/** Exits once all that was written has left, whatever the user's activities still hold open. */
async function exit(): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit();
}

function fail(error: unknown): Promise<never> {
  process.exitCode = reportFailure(error);
  return exit();
}

function watchProcess(): void {
  // A reader that has seen enough, such as `head`, is no fault.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    process.exit(error.code === 'EPIPE' ? process.exitCode : reportFailure(error));
  });
  process.stderr.on('error', () => {});
  process.on('uncaughtException', (error) => {
    if (logStray('threw where nothing could catch it', error)) return;
    // After a fault of wfc's own, only a new process can be trusted.
    const place = placeOf(error);
    const message = `Nothing caught this: ${explain(error)}${place ? ` at ${place}` : ''}`;
    void fail(process.env.WFC_DEBUG ? error : new Failure(message));
  });
  process.once('beforeExit', () => {
    process.exitCode = exitCodes.failed;
    console.error('error: the command stopped early, while it awaited a promise that nothing can settle');
  });
}

/** Runs the command that the process's arguments name, and exits. `remark` follows the help, and an unknown command. */
export function runCommandLine(commands: readonly CommandEntry[], remark?: string): void {
  watchProcess();
  const args = process.argv.slice(2);
  const place = args[0] === 'help' ? 1 : 0;
  const aliased = commands.find(({ alias }) => alias !== undefined && alias === args[place]);
  if (aliased) args[place] = aliased.name;
  createProgram(commands, args, remark)
    .then((program) => program.parseAsync(args, { from: 'user' }))
    .then(exit, fail);
}
