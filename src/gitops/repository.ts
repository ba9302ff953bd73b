import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../api/repository.ts';
import { SETTINGS_FILE } from '../api/settings.ts';
import { readApplied, readManifests, type OnProgress } from './directory.ts';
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

/** `root` itself or its `gitops/`, whichever is the gitops directory. */
export function findGitopsDirectory(root: string): string | undefined {
  const candidates = [root, join(root, 'gitops')];
  const holding = (markers: string[]): string | undefined =>
    candidates.find((directory) => markers.some((marker) => exists(join(directory, marker))));
  return holding(['grants']) ?? holding(MARKERS);
}

/** Reads the settings, ceilings and environments, and no grants. */
export function readPlatformFiles(directory: string, onProgress?: OnProgress): Repository {
  const has = (name: string): boolean => exists(join(directory, name));
  return {
    settings: SETTINGS_FILES.filter(has).map((name) => readFile(join(directory, name), name)),
    ceilings: has('ceilings') ? readApplied(directory, 'ceilings') : [],
    environments: has('environments') ? readManifests(directory, 'environments', onProgress) : [],
    grants: [],
  };
}

export function readRepository(directory: string, onProgress?: OnProgress): Repository {
  const platform = readPlatformFiles(directory, onProgress);
  return exists(join(directory, 'grants'))
    ? { ...platform, grants: readApplied(directory, 'grants', onProgress) }
    : platform;
}
