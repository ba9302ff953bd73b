import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { SETTINGS_FILE } from '../api/settings.ts';
import type { SourceFile } from '../document/source.ts';
import type { Repository } from '../repository/files.ts';
import { readApplied, readManifests, type OnProgress } from './directory.ts';
import { findMisnamed, findUnreadCeilings } from './misnamed.ts';
import { readFile } from './read-file.ts';

const SETTINGS_FILES = [SETTINGS_FILE, 'servicegrant.yml'];
// Git keeps no empty directory, so any one of these is enough: revoking the last grant removes `grants/`.
const MARKERS = ['grants', 'ceilings', 'environments', ...SETTINGS_FILES];

/** True of a dangling link too, which must be reported and not taken for "no ceilings". */
function exists(path: string): boolean {
  try {
    lstatSync(path);
    return true;
  } catch (error) {
    return !['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

/** Those of `root` and its `gitops/` that could be the gitops directory. */
export function findGitopsDirectories(root: string): string[] {
  const isMarked = (directory: string): boolean => MARKERS.some((marker) => exists(join(directory, marker)));
  const nested = join(root, 'gitops');
  if (!isMarked(nested)) return isMarked(root) ? [root] : [];
  // Beside `gitops/`, an `environments/` is likely some other tool's.
  return exists(join(root, 'grants')) ? [root, nested] : [nested];
}

/** Reads the settings, ceilings and environments, and no grants. */
export function readPlatformFiles(directory: string, onProgress?: OnProgress): Repository {
  const has = (name: string): boolean => exists(join(directory, name));
  const settings = SETTINGS_FILES.filter(has).map((name) => readFile(join(directory, name), name));
  return {
    settings: settings.length > 0 ? settings : findMisnamed(directory, SETTINGS_FILE),
    ceilings: has('ceilings') ? readCeilingFiles(directory) : findMisnamed(directory, 'ceilings'),
    environments: has('environments')
      ? readManifests(directory, 'environments', onProgress)
      : findMisnamed(directory, 'environments'),
    grants: [],
  };
}

function readCeilingFiles(directory: string): SourceFile[] {
  const files = readApplied(directory, 'ceilings');
  return [...files, ...findUnreadCeilings(directory, files)];
}

export function readRepository(directory: string, onProgress?: OnProgress): Repository {
  const platform = readPlatformFiles(directory, onProgress);
  return exists(join(directory, 'grants'))
    ? { ...platform, grants: readApplied(directory, 'grants', onProgress) }
    : platform;
}
