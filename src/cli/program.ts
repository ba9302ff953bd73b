import { Command, CommanderError } from 'commander';
import { CommandError, EXIT } from '../base/exit.ts';
import { RELEASE } from '../base/release.ts';
import { printable, printableMessage } from '../base/text.ts';
import { addCanI } from '../commands/can-i/command.ts';
import { addCatalog } from '../commands/catalog/command.ts';
import { addCheck } from '../commands/check/command.ts';
import { addDiff } from '../commands/diff/command.ts';
import { addDoctor } from '../commands/doctor/command.ts';
import { addFlows } from '../commands/flows/command.ts';
import { addGraph } from '../commands/graph/command.ts';
import { addImport } from '../commands/import/command.ts';
import { addIsolate } from '../commands/isolate/command.ts';
import { addList } from '../commands/list/command.ts';
import { addManifests } from '../commands/manifests/command.ts';
import { addMove } from '../commands/move/command.ts';
import { addNew } from '../commands/new/command.ts';
import { addPromote } from '../commands/promote/command.ts';
import { addRender } from '../commands/render/command.ts';
import { addRenew } from '../commands/renew/command.ts';
import { addReport } from '../commands/report/command.ts';
import { addRevoke } from '../commands/revoke/command.ts';
import { addStop } from '../commands/stop/command.ts';
import { addSweep } from '../commands/sweep/command.ts';
import { withHelp } from './options.ts';
import { printAside } from './terminal.ts';

const COMMANDS_BY_TASK = {
  'Write grants:': [addNew, addRenew, addPromote, addRevoke],
  'Review a change:': [addCheck, addDiff, addRender],
  'See who can call what:': [addCanI, addList, addGraph, addReport],
  'Start from an existing cluster:': [addCatalog, addImport, addFlows, addIsolate],
  'Run the platform:': [addManifests, addDoctor, addMove, addStop, addSweep],
};

function createProgram(): Command {
  const program = withHelp(new Command('servicegrant'), {
    summary: "Check, render and explain ServiceGrants: one team's consent to another's network calls.",
    examples: [
      'servicegrant new alpha/shop/dev/orders bravo/dispatch/dev/intake --port 8080',
      'servicegrant check',
    ],
    notes: 'Exit status: 0 fine or yes, 1 refused or no, 2 wrong usage or no gitops directory.',
  })
    .version(RELEASE)
    .showHelpAfterError('(add --help for usage)')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text, write) => write(printableMessage(text)) })
    .exitOverride();

  for (const [task, commands] of Object.entries(COMMANDS_BY_TASK)) {
    program.commandsGroup(task);
    for (const addTo of commands) addTo(program);
  }
  program.commandsGroup('Help:').helpCommand(true);
  return program;
}

/** Runs one command line, and gives its exit status. */
export async function runCommand(args: readonly string[]): Promise<number> {
  process.exitCode = EXIT.ok;
  try {
    await createProgram().parseAsync(args, { from: 'user' });
    return process.exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    if (!(error instanceof CommandError)) throw error;
    printAside(`error: ${printable(error.message)}\n`);
    return error.exitCode;
  }
}
