import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { printable, quote } from '../document/text.ts';
import { CommandError, EXIT } from '../exit.ts';
import { findGitopsDirectories, readPlatformFiles, readRepository } from '../gitops/repository.ts';
import { filesOf, type Repository } from '../repository/files.ts';
import { readPlatform, type Platform } from '../repository/platform.ts';
import { formatText, type Sources } from '../views/findings-text.ts';
import { coloursFor, withProgress } from './terminal.ts';

/** A gitops directory as the user named it. */
export interface Workspace extends Sources {
  readonly directory: string;
  readonly repository: Repository;
}

/** A path as an editor or a pull request annotation needs it: from the working directory where it is inside. */
export function displayPath(path: string): string {
  const fromHere = relative('.', path);
  const isOutside = isAbsolute(fromHere) || fromHere.split(sep)[0] === '..';
  return (isOutside ? path : fromHere).split(sep).join('/');
}

/** It never picks one of two: a pull request could add an empty `grants/` and have that checked instead. */
export function findGitopsDirectory(root: string): string | undefined {
  // An unset shell variable must not make the head its own base.
  if (root === '')
    throw new CommandError('a directory is given as "": name it, or write . for this one', EXIT.usage);
  const [directory, rival] = findGitopsDirectories(root);
  if (rival === undefined) return directory;
  const message = `${quote(resolve(root))} has grants/, and its gitops/ is a gitops directory too: remove one, or name ${quote(rival)}`;
  throw new CommandError(message, EXIT.usage);
}

export function openWorkspace(root: string, { grants = true } = {}): Workspace {
  const directory = findGitopsDirectory(root);
  if (directory === undefined) {
    const message = `no gitops directory at ${quote(resolve(root))}: name a directory that holds grants/ (which may be empty) or gitops/grants/`;
    throw new CommandError(message, EXIT.usage);
  }
  const read = grants ? readRepository : readPlatformFiles;
  const repository = withProgress(`Reading ${printable(directory)}`, (onProgress) =>
    read(directory, onProgress),
  );
  const texts = new Map(filesOf(repository).map(({ path, text }) => [path, text]));
  const shown = displayPath(directory);
  return {
    directory,
    repository,
    display: (file) => (texts.has(file) ? join(shown, file).split(sep).join('/') : file),
    textOf: (file) => texts.get(file),
  };
}

/** For every command but `check`: an answer that skipped a ceiling or the settings would be wrong. */
export function requirePlatform(workspace: Workspace): Platform {
  const platform = readPlatform(workspace.repository);
  if (platform.blockers.length === 0) return platform;
  process.stderr.write(formatText(platform.blockers, workspace, coloursFor(process.stderr)));
  throw new CommandError(
    'the settings and ceilings bind every answer: correct the faults above first',
    EXIT.refused,
  );
}
