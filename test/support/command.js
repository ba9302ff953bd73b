import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { runInProcess } from './in-process.js';
import { COMMAND, PROJECT } from './paths.js';
import { environmentFor } from './processes.js';

// The developer's own choice of colour must neither break a test nor hide a fault.
const NO_COLOUR_CHOICE = { FORCE_COLOR: undefined, NO_COLOR: undefined };
const CLUSTER_COMMANDS = ['sweep', 'stop', 'doctor'];

/** Runs a program to its end. A non-zero status is a result, not an error. */
export async function run(program, args, { input = '', cwd = PROJECT, env } = {}) {
  const child = spawn(program, args, { cwd, env: environmentFor(program, { ...NO_COLOUR_CHOICE, ...env }) });
  // A program may refuse its input before reading all of it.
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { status, stdout, stderr };
}

export async function succeed(program, args, options) {
  const { status, stdout, stderr } = await run(program, args, options);
  if (status !== 0)
    throw new Error(`${program} ${args.join(' ')} exited with ${status}:\n${stderr}${stdout}`);
  return stdout;
}

/** The bundled command in a process of its own, for when the process is what is tested. */
export function servicegrantProcess(args, options) {
  return run(process.execPath, [COMMAND, ...args], options);
}

/**
 * The command, run in this process, which saves starting Node for each case. A command that has its own
 * `env` or calls a cluster gets a real process: libraries read variables as they load, and a wait on the
 * network would hold up every other command.
 */
export function servicegrant(args, { input = '', cwd = PROJECT, env } = {}) {
  const callsCluster = CLUSTER_COMMANDS.includes(args[0]) || args.includes('--cluster');
  if (env || callsCluster) return servicegrantProcess(args, { input, cwd, env });
  return runInProcess(args, { input, cwd, env: { ...process.env, ...NO_COLOUR_CHOICE } });
}

/** What the command prints with `2>&1`. */
export async function servicegrantTranscript(args, { cwd }) {
  const env = { ...process.env, ...NO_COLOUR_CHOICE };
  return (await runInProcess(args, { input: '', cwd, env, mergeStreams: true })).stdout;
}
