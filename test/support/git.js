import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { succeed } from './command.js';
import { temporaryDirectory, writeTree } from './files.js';

const OWN_CONFIGURATION = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export async function git(directory, ...args) {
  return (await succeed('git', args, { cwd: directory, env: OWN_CONFIGURATION })).trim();
}

/** A repository whose branch `main` has one commit of `files`. */
export async function createRepository(files, directory = temporaryDirectory()) {
  /** Writes `{ path: content }`, where undefined deletes, and gives the new commit's id. */
  async function commit(changes) {
    for (const path of Object.keys(changes).filter((each) => changes[each] === undefined))
      rmSync(join(directory, path), { recursive: true });
    writeTree(changes, directory);
    await git(directory, 'add', '--all');
    await git(directory, 'commit', '--quiet', '--allow-empty', '--message', 'Change');
    return git(directory, 'rev-parse', 'HEAD');
  }
  await git(directory, 'init', '--quiet', '--initial-branch', 'main');
  return { directory, commit, first: await commit(files), git: (...args) => git(directory, ...args) };
}

export function under(directory, files) {
  return Object.fromEntries(
    Object.entries(files).map(([path, content]) => [`${directory}/${path}`, content]),
  );
}
