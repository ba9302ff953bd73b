import { existsSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve } from 'node:path';
import { usageError } from '../base/exit.ts';
import { quote } from '../base/text.ts';
import { CODE_OWNERS_PATHS } from '../repo/files/code-owners.ts';
import { isKustomizationName, type Prefetch } from '../repo/files/kustomization.ts';
import { mayBeRead, readRepository } from '../repo/files/repository.ts';
import { isDirectory, isManifestName, pathFrom, pathUnder } from '../repo/files/walk.ts';
import {
  findCommit,
  isAddedSince,
  pathInRepository,
  RevisionFiles,
  type Revision,
} from '../repo/git/revision.ts';
import type { Checkout } from '../repo/workspace.ts';
import { printAside } from './terminal.ts';
import {
  displayPath,
  findGitopsDirectory,
  openCheckout,
  readCheckout,
  requireGitopsDirectory,
} from './workspace.ts';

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
  const locate = (path: string): string => pathFrom(checkout.directory, path);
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
    const locate = (path: string) =>
      counterpartOf(join(commit.top, snapshot.pathOf(resolve(pathFrom(directory, path)))));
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
