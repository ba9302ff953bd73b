import { existsSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve } from 'node:path';
import type { LocatedFinding } from '../api/finding.ts';
import { refusalError, usageError, type CommandError } from '../base/exit.ts';
import { printable, quote } from '../base/text.ts';
import { CODE_OWNERS_PATHS, readCodeOwners } from '../repo/files/code-owners.ts';
import { isKustomizationName, type Prefetch } from '../repo/files/kustomization.ts';
import {
  filesOf,
  findGitopsDirectories,
  mayBeRead,
  readPlatformFiles,
  readRepository,
} from '../repo/files/repository.ts';
import { isDirectory, isManifestName, pathUnder, withSlashes } from '../repo/files/walk.ts';
import { apply, type Write } from '../repo/files/write.ts';
import {
  findCommit,
  findTop,
  isAddedSince,
  pathInRepository,
  RevisionFiles,
  type Revision,
} from '../repo/git/revision.ts';
import { readPlatform, type Platform } from '../repo/platform.ts';
import { load, type Checkout, type Sources, type Workspace } from '../repo/workspace.ts';
import { formatText } from './output/findings-text.ts';
import { coloursFor, printAside, withProgress } from './terminal.ts';

const SHORT_ID = 12;

/** One side of a change. Open it with `using`, which removes the files of a revision afterwards. */
export interface Version extends Checkout, Disposable {
  /**
   * Where this version has a file or directory of the working tree. That is the path itself for what lies
   * outside the change, and undefined for what the change adds.
   */
  readonly counterpartOf: (path: string) => string | undefined;
  /** The same for a path from this version's gitops directory. */
  readonly locate: (path: string) => string | undefined;
  /** Whether git has a path of the working tree neither in this version nor since. */
  readonly isUntracked: (path: string) => boolean;
  readonly prefetch?: Prefetch;
}

/** A path as an editor or a pull request annotation needs it: from the working directory where it is inside. */
export function displayPath(path: string): string {
  return pathUnder('.', path) ?? withSlashes(path);
}

/** It never picks one of two: a pull request could add an empty `grants/` and have that checked instead. */
export function findGitopsDirectory(root: string): string | undefined {
  // An unset shell variable must not make the head its own base.
  if (root === '') throw usageError('a directory is given as "": name it, or write . for this one');
  const [directory, rival] = findGitopsDirectories(root);
  if (rival === undefined) return directory;
  const message = `${quote(resolve(root))} has grants/, and its gitops/ is a gitops directory too: remove one, or name ${quote(rival)}`;
  throw usageError(message);
}

function requireGitopsDirectory(root: string): string {
  const directory = findGitopsDirectory(root);
  if (directory !== undefined) return directory;
  const message = `no gitops directory at ${quote(resolve(root))}: name a directory that holds grants/ (which may be empty) or gitops/grants/`;
  throw usageError(message);
}

export function openCheckout(root: string, { grants = true } = {}): Checkout {
  const directory = requireGitopsDirectory(root);
  const shown = displayPath(directory);
  const display = (file: string): string => withSlashes(join(shown, file));
  // Outside git, the layout of the examples stands in.
  const top =
    findTop(resolve(directory)) ?? resolve(directory, basename(resolve(directory)) === 'gitops' ? '..' : '.');
  return readCheckout(top, directory, directory, display, grants ? readRepository : readPlatformFiles);
}

function readCheckout(
  top: string,
  directory: string,
  label: string,
  display: Sources['display'],
  read: typeof readRepository,
  prefetch?: Prefetch,
): Checkout {
  const files = withProgress(`Reading ${printable(label)}`, (onProgress) =>
    read(directory, onProgress, prefetch),
  );
  const codeOwners = readCodeOwners(top, directory);
  const repository = { ...files, codeOwners };
  const texts = new Map(
    [...filesOf(files), ...(codeOwners ? [codeOwners] : [])].map(({ path, text }) => [path, text]),
  );
  return {
    directory,
    repository,
    display: (file) => (texts.has(file) ? display(file) : file),
    textOf: (file) => texts.get(file),
  };
}

/** Opens another version of the gitops directory at `root`, given as a directory or as a git revision. */
export function openVersion(name: string, root: string): Version {
  const commit = commitMeantBy(name, root);
  return commit ? openRevision(name, commit, root) : openDirectoryVersion(name, root);
}

/** A directory wins over a revision of the same name, unless the pull request added it to fake its base. */
function commitMeantBy(name: string, root: string): Revision | undefined {
  if (name === '' || isAbsolute(name) || name.startsWith('.')) return undefined;
  const commit = findCommit(name, root);
  if (!isDirectory(name)) {
    if (typeof commit !== 'string') return commit;
    const message = `no gitops directory at ${quote(resolve(name))}, and ${quote(name)} is no revision either: ${commit}`;
    throw usageError(message);
  }
  if (typeof commit === 'string') return undefined;
  if (name === commit.id) return commit;
  if (!isAddedSince(commit, name)) return undefined;
  const message = `${quote(name)} is a revision, and a directory committed since: write ${quote(`./${name}`)} for the directory, or ${commit.id} for the revision`;
  throw usageError(message);
}

function openDirectoryVersion(name: string, root: string): Version {
  const checkout = openCheckout(name);
  const counterpartOf = (path: string): string | undefined => {
    const location = resolve(checkout.directory, relative(requireGitopsDirectory(root), path));
    if (existsSync(location)) return location;
    return pathUnder(root, path) === undefined ? path : undefined;
  };
  const locate = (path: string): string => join(checkout.directory, path);
  return { ...checkout, counterpartOf, locate, isUntracked: () => false, [Symbol.dispose]: () => undefined };
}

function openRevision(name: string, commit: Revision, root: string): Version {
  const snapshot = new RevisionFiles(commit);
  const counterpartOf = (path: string): string | undefined => {
    const inside = pathInRepository(commit, path);
    if (inside === undefined) return path;
    // A kustomization above a file can set its namespace.
    snapshot.write('', (file) => isKustomizationName(basename(file)));
    const location = snapshot.write(inside);
    return existsSync(location) ? location : undefined;
  };
  const prefetch: Prefetch = (location) => {
    const path = snapshot.pathOf(location);
    // Writing from a submodule is a usage error, which would fail every change.
    if (!snapshot.isInSubmodule(path))
      snapshot.write(path, (file) => isManifestName(file) || isKustomizationName(basename(file)));
  };
  try {
    const location = snapshot.write(pathInRepository(commit, root) ?? '', mayBeRead);
    const found = findGitopsDirectory(location);
    if (found === undefined) {
      const here = quote(displayPath(requireGitopsDirectory(root)) || '.');
      printAside(`note: ${quote(name)} has no gitops directory at ${here}, so it counts as empty\n`);
    }
    const directory = found ?? location;
    // As `git show` takes it.
    const label = name === commit.id ? name.slice(0, SHORT_ID) : name;
    const display = (file: string): string => `${label}:${snapshot.pathOf(join(directory, file))}`;
    snapshot.write('', (file) => CODE_OWNERS_PATHS.includes(file) && !snapshot.isInSubmodule(file));
    const checkout = readCheckout(snapshot.directory, directory, label, display, readRepository, prefetch);
    const locate = (path: string) => counterpartOf(join(commit.top, snapshot.pathOf(directory), path));
    const isUntracked = (path: string): boolean =>
      counterpartOf(path) === undefined && !isAddedSince(commit, path);
    return {
      ...checkout,
      counterpartOf,
      locate,
      isUntracked,
      prefetch,
      [Symbol.dispose]: () => snapshot[Symbol.dispose](),
    };
  } catch (error) {
    snapshot[Symbol.dispose]();
    throw error;
  }
}

/** For every command but `check`: an answer that skipped a ceiling or the settings would be wrong. */
export function requirePlatform(checkout: Checkout): Platform {
  const platform = readPlatform(checkout.repository);
  if (platform.blockers.length === 0) return platform;
  throw haltOn(platform.blockers, checkout, 'the settings and ceilings bind every answer');
}

export function openWorkspace(root: string, now: number): Workspace {
  return requireWorkspace(openCheckout(root), now);
}

export function requireWorkspace(checkout: Checkout, now: number): Workspace {
  return load(checkout, now, requirePlatform(checkout));
}

/** Writes the files, unless it is a dry run, and returns their paths to show. */
export function writeFiles(
  { directory }: Pick<Checkout, 'directory'>,
  writes: readonly Write[],
  dryRun = false,
): string[] {
  if (!dryRun) apply(displayPath(directory), writes);
  return writes.map(({ path }) => displayPath(join(directory, path)));
}

/** Prints faults that leave nothing to do, and gives the error to end with. */
export function haltOn(
  faults: readonly LocatedFinding[],
  sources: Sources,
  consequence: string,
): CommandError {
  printAside(formatText(faults, sources, coloursFor(process.stderr)));
  return refusalError(`${consequence}: correct the faults above first`);
}
