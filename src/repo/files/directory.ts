import { basename, dirname, posix, resolve } from 'node:path';
import { groupBy } from '../../base/collections.ts';
import type { FileFault, SourceFile } from '../../base/source.ts';
import { quote } from '../../base/text.ts';
import { faultyFile } from '../../base/yaml/parse.ts';
import {
  isKustomizationName,
  parseKustomization,
  type Kustomization,
  type KustomizationEntry,
} from './kustomization.ts';
import { inaccessible, readFile } from './read-file.ts';
import { isDirectory, isManifestName, walk, type DirectoryEntry } from './walk.ts';

export const SOURCE_IGNORE = '.sourceignore';
const JSONNET = /\.(jsonnet|libsonnet)$/i;
const RUNS_JSONNET = 'Argo CD would run this Jsonnet: commit its output';
const IS_LINK = 'is a link, which could lead to anything: commit the file itself';

export interface RepositoryFile extends SourceFile {
  /** For a kustomization that the gate follows. It then has no `documents`. */
  readonly kustomization?: Kustomization;
}

export type OnProgress = (done: number, total: number) => void;

export function unexpected(line: number, message: string): FileFault {
  return { reason: 'UnexpectedFile', line, message };
}

function readEach(
  entries: DirectoryEntry[],
  read: (entry: DirectoryEntry) => RepositoryFile | undefined,
  onProgress?: OnProgress,
): RepositoryFile[] {
  return entries.flatMap((entry, index) => {
    onProgress?.(index, entries.length);
    return (entry.type === 'unlistable' ? inaccessible(entry.path, entry.error) : read(entry)) ?? [];
  });
}

/** The manifests of a directory that other tools share, with a warning for what a sync would apply unchecked. */
export function readShared(root: string, directory: string, onProgress?: OnProgress): SourceFile[] {
  const read = ({ path, name }: DirectoryEntry): SourceFile | undefined => {
    const blank = { path, text: '', documents: [], faults: [] };
    if (name === SOURCE_IGNORE) return blank;
    if (name.endsWith('.jsonnet')) return { ...blank, warnings: [unexpected(1, RUNS_JSONNET)] };
    if (!isManifestName(name) && !isKustomizationName(name)) return undefined;
    const file = readFile(resolve(root, path), path);
    if (!isKustomizationName(name)) return file;
    const message = `this is remote or outside ${directory}/, so Flux would apply it unchecked: commit it here`;
    const warnings = parseKustomization(file, root)
      .entries?.filter((entry) => !isInside(entry, directory))
      .map(({ line }) => unexpected(line, message));
    return { ...(isManifestName(name) ? file : { ...blank, text: file.text }), warnings };
  };
  return readEach(walk(root, directory), read, onProgress);
}

/** All that a GitOps controller could apply from a directory, as documents or as faults. */
export function readApplied(root: string, directory: string, onProgress?: OnProgress): RepositoryFile[] {
  const entries = walk(root, directory);
  const kustomizations = new Map(
    entries
      .filter(({ name, type }) => type === 'file' && isKustomizationName(name))
      .map(({ path }) => [path, readListOnly(root, path, directory)]),
  );
  // Kustomize applies a listed file whatever its extension.
  const listed = new Set([...kustomizations.values()].flatMap(listedPaths));

  const read = ({ path, name, type }: DirectoryEntry): RepositoryFile | undefined => {
    if (type === 'special') return faultyFile(path, unexpected(1, IS_LINK));
    if (JSONNET.test(name)) return faultyFile(path, unexpected(1, RUNS_JSONNET));
    if (kustomizations.has(path)) return kustomizations.get(path);
    // No manifest, but it decides what Flux applies.
    if (name === SOURCE_IGNORE) return { path, text: '', documents: [], faults: [] };
    return isManifestName(name) || listed.has(path) ? readFile(resolve(root, path), path) : undefined;
  };
  return readEach(entries, read, onProgress);
}

/** A file or directory that the user named. A shell's `grants/bravo/*.yaml` may well take in a kustomization. */
export function readPath(path: string, onProgress?: OnProgress): SourceFile[] {
  if (isDirectory(path)) return readApplied('.', path, onProgress);
  return [
    isKustomizationName(basename(path)) ? readListOnly('.', path, dirname(path)) : readFile(path, path),
  ];
}

const REFUSED_KEYS = new Map([
  ['kind', 'this is not a plain kustomization'],
  ['resources', 'resources is not a list'],
]);

/** A kustomization that may only list what is inside `boundary`, with a fault for all else that it would do. */
function readListOnly(root: string, path: string, boundary: string): RepositoryFile {
  const file = readFile(resolve(root, path), path);
  const kustomization = parseKustomization(file, root);
  const refuse = (line: number, what: string): FileFault =>
    unexpected(line, `${what}: a kustomization here may only list local files under resources`);
  const faults = [...file.faults];
  for (const [key, [{ line }]] of groupBy(kustomization.transforms, ({ key }) => key)) {
    faults.push(
      refuse(line, REFUSED_KEYS.get(key) ?? `${quote(key)} would change or add resources unchecked`),
    );
    // The other keys of another kind would only repeat this.
    if (key === 'kind') break;
  }
  for (const entry of kustomization.entries ?? [])
    if (!isInside(entry, boundary))
      faults.push(refuse(entry.line, 'this resource is remote or outside the directory'));
  const entries = kustomization.entries?.filter((entry) => isInside(entry, boundary));
  return { ...file, documents: [], faults, kustomization: { ...kustomization, entries } };
}

function isInside({ path, mayBeRemote }: KustomizationEntry, boundary: string): boolean {
  return !mayBeRemote && posix.relative(boundary, path).split('/')[0] !== '..';
}

export function listedPaths(file: RepositoryFile | undefined): string[] {
  return file?.kustomization?.entries?.map(({ path }) => path) ?? [];
}
