import { readdirSync, realpathSync, statSync, type Dirent } from 'node:fs';
import { isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { compareText } from '../../base/text.ts';

export interface DirectoryEntry {
  /** Starts with the directory walked, and has forward slashes. */
  readonly path: string;
  readonly name: string;
  /** `special` is a symbolic link, a pipe or a device. A directory is listed only when it cannot be read. */
  readonly type: 'file' | 'special' | 'unlistable';
  readonly error?: unknown;
}

export function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function isManifestName(name: string): boolean {
  return /\.(ya?ml|json)$/i.test(name);
}

export function withSlashes(path: string): string {
  return path.replaceAll(sep, '/');
}

/** The way from `directory` down to `path`. Undefined for a path that lies outside it. */
export function pathUnder(directory: string, path: string): string | undefined {
  const way = relative(directory, path);
  return isAbsolute(way) || way.split(sep)[0] === '..' ? undefined : withSlashes(way);
}

/** Unlike `join`, it takes `..` from where a linked directory really is, as the system does. */
export function pathFrom(directory: string, path: string): string {
  const real =
    posix.normalize(path).startsWith('..') && isDirectory(directory) ? realpathSync(directory) : undefined;
  if (real === undefined || real === resolve(directory)) return join(directory, path);
  return relative('.', join(real, path)) || '.';
}

/** Everything under `directory`, which is relative to `root`, in a stable order. It follows no links. */
export function walk(root: string, directory: string): DirectoryEntry[] {
  let entries: Dirent[];
  try {
    entries = readdirSync(resolve(root, directory), { withFileTypes: true });
  } catch (error) {
    return [{ path: directory, name: '', type: 'unlistable', error }];
  }
  return entries
    .sort((left, right) => compareText(left.name, right.name))
    .flatMap((entry): DirectoryEntry[] => {
      const path = posix.join(directory, entry.name);
      if (entry.isDirectory()) return walk(root, path);
      return [{ path, name: entry.name, type: entry.isFile() ? 'file' : 'special' }];
    });
}
