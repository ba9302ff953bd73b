import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { basename, isAbsolute, join, relative, sep } from 'node:path';

/**
 * Copies what earlier steps rendered into the checkout, which is the working directory. Committed files win.
 * @param {string} workspace
 */
export function copyRenderedFiles(workspace) {
  // Another commit may be checked out there, with files that this change deletes.
  const names = existsSync(join(workspace, '.git'))
    ? execFileSync('git', ['ls-files', '-z', '--others', '--directory'], {
        cwd: workspace,
        encoding: 'utf8',
        maxBuffer: Infinity,
      })
        .split('\0')
        .filter(Boolean)
    : readdirSync(workspace);
  const filter = (/** @type {string} */ path) => !['.git', 'node_modules'].includes(basename(path));
  for (const name of names) cpSync(join(workspace, name), name, { recursive: true, force: false, filter });
}

/**
 * An input's path for the checkout, if it is an absolute one into the workspace.
 * @param {string} workspace
 * @param {string} path
 */
export function inCheckout(workspace, path) {
  const inside = relative(workspace, path);
  return isAbsolute(path) && inside.split(sep)[0] !== '..' ? inside || '.' : path;
}
