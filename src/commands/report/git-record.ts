import { existsSync, realpathSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { onlyIn, unique } from '../../base/collections.ts';
import type { PolicyFile } from '../../base/source.ts';
import { splitSource } from '../../cli/sources.ts';
import { isKustomizationName, parseKustomization } from '../../repo/files/kustomization.ts';
import { GITOPS_PATHS } from '../../repo/files/repository.ts';
import { isManifestName, pathFrom, pathUnder } from '../../repo/files/walk.ts';
import { isInRepository } from '../../repo/git/revision.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { readHistory } from './git-log.ts';
import { GitFailure, gitIn, type Git } from './git.ts';
import type { History } from './history.ts';

const HEAD = ['log', '-1', '--no-show-signature', '--no-color', '--format=%H%d', 'HEAD', '--'];
const STATUS = [
  'status',
  '--porcelain',
  '-z',
  '--no-renames',
  '-uall',
  '--ignored',
  '--ignore-submodules=none',
];
const LIST_INDEX = ['ls-files', '-v', '--stage', '--full-name', '-z'];
const INDEX_ENTRY = /[^\t]+\t([^\0]+)\0/g;
const SUBMODULE = /^. 160000/;
/** Left out of a sparse checkout, or assumed unchanged. */
const UNWATCHED = /^[Sa-z]/;

/** What git knows of a gitops directory. */
export interface GitRecord {
  readonly history: History;
  readonly head: string;
  readonly isShallow: boolean;
  readonly uncommitted: readonly string[];
  readonly submodules: readonly string[];
}

/** Or why git cannot tell. `named` are the sources that options add to those of the settings, and `files` all of theirs. */
export function readGitRecord(
  workspace: Workspace,
  named: readonly string[],
  files: readonly PolicyFile[],
): GitRecord | string {
  const {
    directory,
    repository,
    facts: { settings },
  } = workspace;
  const git = gitIn(directory);
  const listed = repository.grants.map(({ path }) => path).filter((path) => !isManifestName(path));
  const isRead = (path: string): boolean =>
    isManifestName(path) || listed.some((each) => path.endsWith(each));
  const ofSettings = [...settings.policies, ...settings.workloads].map((source) =>
    pathFrom(directory, splitSource(source).path),
  );
  const sources = [...ofSettings, ...named];
  try {
    const isShallow = git(['rev-parse', '--is-shallow-repository']).trim() === 'true';
    return {
      history: readHistory(git, repository.grants, isRead, isShallow),
      head: git(HEAD).trim(),
      isShallow,
      ...compareWithCommit(git, directory, [...sources, ...readBeyond(sources, files)], isRead),
    };
  } catch (error) {
    if (error instanceof GitFailure) return error.message;
    throw error;
  }
}

/** Git knows no path through a link. */
function real(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : resolve(path);
}

/** The files that a link or a kustomization brings in from outside the sources, or would if they were there. */
function readBeyond(sources: readonly string[], files: readonly PolicyFile[]): string[] {
  const tops = sources.map(real);
  const read = files.flatMap(({ path, builtBy = [] }) => [path, ...builtBy.map((each) => each.path)]);
  const missing = files
    .filter(({ path }) => isKustomizationName(basename(path)))
    .flatMap((file) => parseKustomization(file, '.').entries ?? [])
    .flatMap(({ type, path, mayBeRemote }) => (type === 'missing' && !mayBeRemote ? path : []));
  return unique([...read.filter(existsSync), ...missing].map(real)).filter((path) =>
    tops.every((top) => pathUnder(top, path) === undefined),
  );
}

function compareWithCommit(
  git: Git,
  directory: string,
  sources: readonly string[],
  isRead: (path: string) => boolean,
) {
  const inside = sources.filter((path) => path !== '-' && isInRepository(real(path), real(directory)));
  const paths = [
    '--',
    ...GITOPS_PATHS,
    ...inside.map((path) => relative(real(directory), real(path)) || '.'),
  ];
  const indexed = [...git([...LIST_INDEX, ...paths]).matchAll(INDEX_ENTRY)];
  const pathsIn = (pattern: RegExp): string[] =>
    indexed.flatMap(([entry, path = '']) => (pattern.test(entry) ? path : []));
  const submodules = pathsIn(SUBMODULE);
  const changed = git([...STATUS, ...paths])
    .split('\0')
    .map((line) => line.slice(3));
  const uncommitted = [
    ...[...changed, ...pathsIn(UNWATCHED)].filter((path) => isRead(path) || submodules.includes(path)),
    ...onlyIn(sources, inside).map((path) => (path === '-' ? 'standard input' : path)),
  ];
  return { uncommitted: unique(uncommitted), submodules };
}
