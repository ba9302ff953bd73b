#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { printable } from '../document/text.ts';
import { CommandError, EXIT } from '../exit.ts';
import { RELEASE } from '../release.ts';
import { addCanI } from './commands/can-i.ts';
import { addCheck } from './commands/check.ts';
import { addDiff } from './commands/diff.ts';
import { addGraph } from './commands/graph.ts';
import { addImport } from './commands/import.ts';
import { addList } from './commands/list.ts';
import { addManifests } from './commands/manifests.ts';
import { addNew } from './commands/new.ts';
import { addRender } from './commands/render.ts';
import { addSweep } from './commands/sweep.ts';

const program = new Command('servicegrant')
  .description("Check, render and explain ServiceGrants: one team's consent to another's network calls.")
  .version(RELEASE)
  .showHelpAfterError('(add --help for usage)')
  .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) })
  .addHelpText(
    'after',
    '\nExit status: 0 fine or yes, 1 refused or no, 2 wrong usage or no gitops directory.',
  )
  .exitOverride();

for (const addCommand of [
  addRender,
  addCheck,
  addCanI,
  addDiff,
  addList,
  addGraph,
  addNew,
  addImport,
  addManifests,
  addSweep,
])
  addCommand(program);

// A reader such as `head` may leave early, which is no fault of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  } else if (error instanceof CommandError) {
    process.stderr.write(`error: ${printable(error.message)}\n`);
    process.exitCode = error.exitCode;
  } else {
    throw error;
  }
}
