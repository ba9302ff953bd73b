#!/usr/bin/env node
import { runCommand } from './program.ts';

// A reader such as `head` may leave early, which is no fault of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

process.exitCode = await runCommand(process.argv.slice(2));
