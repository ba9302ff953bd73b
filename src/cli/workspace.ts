import { basename, join, resolve } from 'node:path';
import type { LocatedFinding } from '../api/finding.ts';
import { refusalError, usageError, type CommandError } from '../base/exit.ts';
import { printable, quote } from '../base/text.ts';
import { readCodeOwners } from '../repo/files/code-owners.ts';
import type { Prefetch } from '../repo/files/kustomization.ts';
import {
  filesOf,
  findGitopsDirectories,
  readPlatformFiles,
  readRepository,
} from '../repo/files/repository.ts';
import { pathUnder, withSlashes } from '../repo/files/walk.ts';
import { apply, type Write } from '../repo/files/write.ts';
import { findTop } from '../repo/git/revision.ts';
import { readPlatform, type Platform } from '../repo/platform.ts';
import { load, type Checkout, type Sources, type Workspace } from '../repo/workspace.ts';
import { formatText } from './output/findings-text.ts';
import { coloursFor, printAside, withProgress } from './terminal.ts';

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

export function requireGitopsDirectory(root: string): string {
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

export function readCheckout(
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
