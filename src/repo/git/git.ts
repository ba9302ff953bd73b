import { spawn, spawnSync } from 'node:child_process';

// Committed files must not pass for a bare repository, with a configuration of its own.
const ALWAYS = ['-c', 'safe.bareRepository=explicit', '--literal-pathspecs'];

function optionsFor(cwd: string, env: NodeJS.ProcessEnv) {
  return { cwd, env: { ...process.env, LC_ALL: 'C', ...env } };
}

/** Runs git to its end. */
export function runGit(directory: string, args: readonly string[], { input = '', env = {} } = {}) {
  const options = { ...optionsFor(directory, env), input, maxBuffer: Infinity };
  return spawnSync('git', [...ALWAYS, ...args], { ...options, encoding: 'utf8' });
}

/** Starts git, for output that is too long to hold. */
export function startGit(directory: string, args: readonly string[], env: NodeJS.ProcessEnv) {
  return spawn('git', [...ALWAYS, ...args], {
    ...optionsFor(directory, env),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
}
