import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PROJECT } from './paths.js';

const KEPT_OUTPUT = 200_000;

/** Given extra authorities, Node 20 parses all of its own as it starts. Only npm needs the developer's. */
export const QUICK_START = { NODE_EXTRA_CA_CERTS: undefined };

export function environmentFor(program, env) {
  return { ...process.env, ...(program === process.execPath && QUICK_START), ...env };
}

/** From an environment variable, from where scripts/install-tools.sh puts programs, or from PATH. */
export function findProgram(name, variable) {
  if (variable && process.env[variable]) return process.env[variable];
  const directories = [join(PROJECT, '.tools/bin'), ...process.env.PATH.split(delimiter)];
  return directories
    .map((directory) => join(directory, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

export function requireTool(name) {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is missing: run scripts/install-tools.sh, or put it on PATH.`);
  return path;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Retries until `attempt` stops throwing, and throws its last error when the time is up. */
export async function eventually(attempt, { timeout = 60_000, interval = 100 } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(interval);
    }
  }
}

/** Starts a server, which ends with this process at the latest. */
export function startProcess(program, args, { env, cwd } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: environmentFor(program, env),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(child, 'close').then(([status]) => status);
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  child.once('exit', () => process.off('exit', kill));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => (output = (output + chunk).slice(-KEPT_OUTPUT)));
  }
  return {
    pid: child.pid,
    exited,
    output: () => output,
    signal: (name) => child.kill(name),
    stop: (signal = 'SIGKILL') => (child.kill(signal), exited),
  };
}
