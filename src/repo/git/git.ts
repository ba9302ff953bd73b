import { spawnSync } from 'node:child_process';

// Committed files must not pass for a bare repository, with a configuration of its own.
const ALWAYS = ['-c', 'safe.bareRepository=explicit', '--literal-pathspecs'];

/** Runs git to its end. */
export function runGit(
  cwd: string,
  args: readonly string[],
  {
    input = '',
    env = {},
    encoding = 'utf8',
  }: { input?: string; env?: NodeJS.ProcessEnv; encoding?: BufferEncoding } = {},
) {
  const options = { cwd, env: { ...process.env, LC_ALL: 'C', ...env }, input, encoding, maxBuffer: Infinity };
  return spawnSync('git', [...ALWAYS, ...args], options);
}
