import { existsSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { onlyIn, unique } from '../../base/collections.ts';
import { GITOPS_PATHS } from '../../repo/files/repository.ts';
import { isManifestName } from '../../repo/files/walk.ts';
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

/** Or why git cannot tell. `named` are the sources that options add to those of the settings. */
export function readGitRecord(workspace: Workspace, named: readonly string[]): GitRecord | string {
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
    join(realpathSync(directory), source.replace(/^[^=/]*=/, '')),
  );
  try {
    const isShallow = git(['rev-parse', '--is-shallow-repository']).trim() === 'true';
    return {
      history: readHistory(git, repository.grants, isRead, isShallow),
      head: git(HEAD).trim(),
      isShallow,
      ...compareWithCommit(git, directory, [...ofSettings, ...named], isRead),
    };
  } catch (error) {
    if (error instanceof GitFailure) return error.message;
    throw error;
  }
}

function compareWithCommit(
  git: Git,
  directory: string,
  sources: readonly string[],
  isRead: (path: string) => boolean,
) {
  // Git knows no path through a link.
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));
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
