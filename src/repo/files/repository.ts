import { lstatSync, readdirSync } from 'node:fs';
import { join, parse, relative, resolve } from 'node:path';
import { BASELINES, SETTINGS_FILE } from '../../api/settings.ts';
import type { SourceFile } from '../../base/source.ts';
import { quote, resembles } from '../../base/text.ts';
import { unreadable } from '../../base/yaml/decode.ts';
import { OUR_KINDS } from '../kinds.ts';
import type { CodeOwners } from './code-owners.ts';
import {
  readApplied,
  readShared,
  SOURCE_IGNORE,
  unexpected,
  type OnProgress,
  type RepositoryFile,
} from './directory.ts';
import {
  isKustomizationName,
  KUSTOMIZATION_NAMES,
  parseKustomization,
  type Prefetch,
} from './kustomization.ts';
import { findMisnamed, findStrayCeilings, findUnreadCeilings } from './misnamed.ts';
import { codeOf, readFile } from './read-file.ts';
import { isDirectory, isManifestName, withSlashes } from './walk.ts';

const SETTINGS_FILES = [SETTINGS_FILE, 'servicegrant.yml'];
/** For every Application, or one of the example's. */
const OUR_OVERRIDE = /^\.argocd-source(-tenants|-baselines|-environments)?\.yaml$/;
const SOURCE_OVERRIDE = /^\.argocd-source(-.*)?\.yaml$/;
const APPLIED = ['grants', 'ceilings', 'catalog', BASELINES];
// Git keeps no empty directory, so any one of these is enough: revoking the last grant removes `grants/`.
const MARKERS = ['grants', 'ceilings', 'environments', ...SETTINGS_FILES];

/** All that is read of a gitops directory. */
export const GITOPS_PATHS = [...new Set([...MARKERS, ...APPLIED, ...KUSTOMIZATION_NAMES])];
const CHANGES_UNCHECKED =
  'could change grants, ceilings or entries unchecked, as kustomize build would show: make the change in their own files, limit it to another kind, or sync them apart';

/** A gitops directory, read but not yet judged. */
export interface Repository {
  readonly settings: readonly SourceFile[];
  readonly ceilings: readonly RepositoryFile[];
  /** Whatever is in `catalog/`, which may belong to another tool while the catalog is off. */
  readonly catalog?: readonly RepositoryFile[];
  readonly environments: readonly SourceFile[];
  readonly grants: readonly RepositoryFile[];
  readonly baselines?: readonly RepositoryFile[];
  /** The directories that GitOps applies, and that do not exist. */
  readonly absent?: readonly string[];
  readonly codeOwners?: CodeOwners;
}

export function filesOf(repository: Repository): SourceFile[] {
  const { settings, ceilings, catalog = [], environments, grants, baselines = [] } = repository;
  return [...settings, ...ceilings, ...catalog, ...environments, ...grants, ...baselines];
}

/** True of a dangling link too, which must be reported and not taken for "no ceilings". */
function exists(path: string): boolean {
  try {
    lstatSync(path);
    return true;
  } catch (error) {
    return !['ENOENT', 'ENOTDIR'].includes(codeOf(error));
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

/** Whether a path from ROOT could be read, under a right name or a nearly right one. */
export function mayBeRead(path: string): boolean {
  const [name = ''] = path.replace(/^gitops\//, '').split('/');
  const isLike = (known: string): boolean => resembles(name, known) || resembles(parse(name).name, known);
  return (
    path === 'gitops' ||
    name === SOURCE_IGNORE ||
    SOURCE_OVERRIDE.test(name) ||
    isKustomizationName(name) ||
    [...MARKERS, ...APPLIED].some(isLike)
  );
}

/** Reads the settings, ceilings, catalog and environments, and no grants. */
export function readPlatformFiles(directory: string, onProgress?: OnProgress): Repository {
  const has = (name: string): boolean => exists(join(directory, name));
  const settings = SETTINGS_FILES.filter(has).map((name) => readFile(join(directory, name), name));
  return {
    settings: settings.length > 0 ? settings : findMisnamed(directory, SETTINGS_FILE),
    ceilings: has('ceilings') ? readCeilingFiles(directory) : findMisnamed(directory, 'ceilings'),
    catalog: has('catalog') ? readApplied(directory, 'catalog', onProgress) : [],
    environments: has('environments')
      ? readShared(directory, 'environments', onProgress)
      : findMisnamed(directory, 'environments'),
    grants: [],
  };
}

function readCeilingFiles(directory: string): RepositoryFile[] {
  const files = readApplied(directory, 'ceilings');
  return [...files.map(warnIfEmpty), ...findUnreadCeilings(directory, files)];
}

/** Only a warning: emptying its file is one way to lift a ceiling. */
function warnIfEmpty(file: RepositoryFile): RepositoryFile {
  if (file.documents.length + file.faults.length > 0 || file.kustomization || !isManifestName(file.path))
    return file;
  const message = 'holds no ceiling, so it restricts nothing: write one, or delete the file';
  return { ...file, warnings: [unreadable(1, message)] };
}

export function readRepository(directory: string, onProgress?: OnProgress, prefetch?: Prefetch): Repository {
  const platform = readPlatformFiles(directory, onProgress);
  const grants = exists(join(directory, 'grants')) ? readApplied(directory, 'grants', onProgress) : [];
  // Like any stray among the grants, these fail the gate and stop nothing else. A fault among the ceilings would.
  const strays = findStrayCeilings(directory, platform.ceilings);
  return {
    ...platform,
    grants: [
      ...grants,
      ...strays,
      ...readTopKustomization(directory, prefetch),
      ...readTopIgnoreFile(directory),
      ...findSourceOverrides(directory),
    ],
    baselines: exists(join(directory, BASELINES)) ? readApplied(directory, BASELINES) : [],
    absent: APPLIED.filter((name) => !exists(join(directory, name))),
  };
}

/** It may build other things in any way, so only what it does to our directories is of interest. */
function readTopKustomization(directory: string, prefetch?: Prefetch): RepositoryFile[] {
  return KUSTOMIZATION_NAMES.filter((name) => exists(join(directory, name))).flatMap((name) => {
    const file = readFile(join(directory, name), name);
    const { entries = [], ...kustomization } = parseKustomization(file, directory, prefetch);
    const ours = entries
      .map((entry) => ({ ...entry, path: withSlashes(relative(directory, resolve(directory, entry.path))) }))
      .filter(({ path }) => APPLIED.includes(path.split('/')[0] ?? ''));
    // One that cannot be read may list anything.
    if (ours.length + file.faults.length === 0) return [];
    const changes = kustomization.transforms
      .filter(({ mayChange }) => OUR_KINDS.some(mayChange))
      .map(({ key, line }) => unexpected(line, `${quote(key)} ${CHANGES_UNCHECKED}`));
    const faults = [...file.faults, ...changes];
    return { ...file, documents: [], faults, kustomization: { ...kustomization, entries: ours } };
  });
}

/** It is no manifest, so only its text is kept. */
function readTopIgnoreFile(directory: string): SourceFile[] {
  const location = join(directory, SOURCE_IGNORE);
  return exists(location) ? [{ ...readFile(location, SOURCE_IGNORE), documents: [], faults: [] }] : [];
}

/** Argo CD merges such a file into the source of each Application that has this path, or of the one that it names. */
function findSourceOverrides(directory: string): SourceFile[] {
  const message =
    'Argo CD lets this change which files it syncs, and so skip a revocation: delete it, and edit the Application';
  return (isDirectory(directory) ? readdirSync(directory) : [])
    .filter((name) => SOURCE_OVERRIDE.test(name))
    .map((name) => readFile(join(directory, name), name))
    .filter(
      ({ path, text, faults }) => OUR_OVERRIDE.test(path) || faults.length > 0 || /directory/i.test(text),
    )
    .map((file) => ({ ...file, documents: [], faults: [unexpected(1, message)] }));
}
