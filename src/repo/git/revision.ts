import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { usageError } from '../../base/exit.ts';
import { quote } from '../../base/text.ts';
import { isDirectory, pathUnder, withSlashes } from '../files/walk.ts';
import { runGit } from './git.ts';

const LINK_MODE = '120000';
const SUBMODULE_MODE = '160000';
// Each would make git write beside the user's own index, or leave files out.
const PLAIN_INDEX = ['core.splitIndex', 'core.sparseCheckout', 'core.fsmonitor'].flatMap((key) => [
  '-c',
  `${key}=false`,
]);

/** A commit of the repository whose working tree is at `top`. */
export interface Revision {
  readonly top: string;
  readonly id: string;
}

function git(...call: Parameters<typeof runGit>): string {
  const { status, stdout, stderr, error } = runGit(...call);
  if (status === 0) return stdout;
  const cause = error ? `${error.message}: install git` : stderr.trim().replaceAll('\n', ' ');
  throw usageError(`git cannot read the revision (${cause}), or give a checkout as a directory`);
}

/** Not git's own search, which would take committed files that look like a bare repository for one. */
export function findTop(directory: string): string | undefined {
  if (existsSync(join(directory, '.git'))) return directory;
  return dirname(directory) === directory ? undefined : findTop(dirname(directory));
}

/** Whether `path`, and what it links to, is in the repository that holds `directory`. Any is, where none does. */
export function isInRepository(path: string, directory: string): boolean {
  const top = findTop(resolve(directory));
  const places = existsSync(path) ? [path, realpathSync(path)] : [path];
  return top === undefined || places.every((each) => pathInRepository({ top }, each) !== undefined);
}

/** The commit that `name` means in the repository that holds `root`, or why there is none. */
export function findCommit(name: string, root: string): Revision | string {
  const top = findTop(resolve(root));
  if (top === undefined) return `${quote(resolve(root))} is in no git repository`;
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`];
  const { status, stdout, stderr, error } = runGit(top, args);
  if (error) return `git cannot be run (${error.message})`;
  // `^main` is verified too, and is no commit.
  if (status === 0 && /^\w+$/.test(stdout.trim())) return { top, id: stdout.trim() };
  return (
    stderr.trim().split('\n')[0] || 'git knows no such commit, which a shallow clone may have to fetch first'
  );
}

/** A path as the repository names it. Links inside it are not followed: the change may have made them. */
export function pathInRepository({ top }: Pick<Revision, 'top'>, path: string): string | undefined {
  return pathUnder(top, path) ?? pathUnder(realpathSync(top), path);
}

/** Whether git tracks files at `path` that `commit` lacks. */
export function isAddedSince(commit: Revision, path: string): boolean {
  const inside = pathInRepository(commit, path);
  if (!inside) return false;
  // A link may stand in for any part of `origin/main`.
  const tracked = git(commit.top, ['ls-files', '-z'])
    .split('\0')
    .find((file) => isWithin(file, inside) || isWithin(inside, file));
  if (tracked === undefined) return false;
  return git(commit.top, ['ls-tree', commit.id, '--', isWithin(tracked, inside) ? inside : tracked]) === '';
}

function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(`${directory}/`);
}

/**
 * The files of a commit in a temporary directory, each written only once it is asked for. This is a
 * checkout under the commit's own attributes, and no archive, so export-ignore and export-subst have no say.
 */
export class RevisionFiles implements Disposable {
  readonly directory: string;
  readonly #commit: Revision;
  readonly #scratch = mkdtempSync(join(tmpdir(), 'servicegrant-'));
  /** The mode of each file that is not written yet. */
  readonly #unwritten = new Map<string, string>();

  constructor(commit: Revision) {
    this.#commit = commit;
    this.directory = join(this.#scratch, 'tree');
    try {
      mkdirSync(this.directory);
      this.#git(['read-tree', commit.id]);
      for (const [, mode = '', path = ''] of this.#git(['ls-files', '--stage', '-z']).matchAll(
        /(\d+) [^\t]+\t([^\0]+)\0/g,
      ))
        this.#unwritten.set(path, mode);
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  /** Writes the files at or under `path` that `isWanted` takes, by their path from there, and what links lead to. */
  write(path: string, isWanted: (below: string) => boolean = () => true): string {
    const prefix = path === '' ? '' : `${path}/`;
    const entries = [...this.#unwritten].filter(
      ([file]) => isWithin(path, file) || (file.startsWith(prefix) && isWanted(file.slice(prefix.length))),
    );
    for (const [file, mode] of entries) {
      if (mode === SUBMODULE_MODE) this.#refuseIfInUse(file);
      this.#unwritten.delete(file);
    }
    if (entries.length > 0)
      this.#git(['checkout-index', '-z', '--stdin'], entries.map(([file]) => `${file}\0`).join(''));
    for (const [file, mode] of entries) {
      const location = join(this.directory, file);
      if (mode !== LINK_MODE || !lstatSync(location).isSymbolicLink()) continue;
      const target = posix.join(posix.dirname(file), readlinkSync(location));
      this.write(target === '.' ? '' : target.replace(/\/$/, ''));
    }
    return join(this.directory, path);
  }

  /** The commit's name for a place under `directory`. */
  pathOf(location: string): string {
    return withSlashes(relative(this.directory, location));
  }

  isInSubmodule(path: string): boolean {
    return [...this.#unwritten].some(([file, mode]) => mode === SUBMODULE_MODE && isWithin(path, file));
  }

  [Symbol.dispose](): void {
    rmSync(this.#scratch, { recursive: true, force: true });
  }

  /** Its files are in another repository, and taking it for empty could lift the base's ceilings. */
  #refuseIfInUse(submodule: string): void {
    const location = join(this.#commit.top, submodule);
    if (!isDirectory(location) || readdirSync(location).length === 0) return;
    const message = `${quote(submodule)} is a submodule, which a revision does not hold: give a checkout as a directory`;
    throw usageError(message);
  }

  #git(args: readonly string[], input = ''): string {
    const env = { GIT_INDEX_FILE: join(this.#scratch, 'index'), GIT_WORK_TREE: this.directory };
    return git(this.#commit.top, [...PLAIN_INDEX, ...args], { input, env });
  }
}
