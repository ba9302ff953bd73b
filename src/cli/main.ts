#!/usr/bin/env node
import { fstatSync, writeFileSync } from 'node:fs';
import { EXIT } from '../base/exit.ts';
import { runCommand } from './program.ts';

let outputFault: string | undefined;

// A reader such as `head` may leave early, which is no fault of ours.
process.stdout.on('error', ({ code = 'unknown error' }: NodeJS.ErrnoException) => {
  if (code !== 'EPIPE') outputFault ??= code;
});
// There is nowhere left to report this, and the exit status still tells the result.
process.stderr.on('error', () => undefined);

// When the disk fills during a write, Node's own stream drops the rest without an error.
if (fstatSync(process.stdout.fd).isFile()) {
  process.stdout._write = (chunk: Buffer, _encoding, done) => {
    try {
      writeFileSync(process.stdout.fd, chunk);
    } catch (error) {
      done(error as Error);
      return;
    }
    done();
  };
}

// A write can fail after the command has returned.
process.once('beforeExit', () => {
  if (outputFault === undefined) return;
  process.stderr.write(
    `error: cannot write all of the output (${outputFault}): make room, or send it elsewhere\n`,
  );
  process.exitCode = EXIT.refused;
});

process.exitCode = await runCommand(process.argv.slice(2));
