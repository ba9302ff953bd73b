import { basename, dirname, resolve } from 'node:path';
import type { SourceFile } from '../../base/source.ts';
import { findOutsideResources, readKustomization } from './kustomization.ts';
import { faultyFile, inaccessible, readFile } from './read-file.ts';
import { isDirectory, isKustomizationName, isManifestName, walk, type DirectoryEntry } from './walk.ts';

export const SOURCE_IGNORE = '.sourceignore';
const JSONNET = /\.(jsonnet|libsonnet)$/i;
const RUNS_JSONNET = 'Argo CD would run this Jsonnet: commit its output';

export type OnProgress = (done: number, total: number) => void;

function unexpected({ path }: DirectoryEntry, message: string): SourceFile {
  return faultyFile(path, { reason: 'UnexpectedFile', line: 1, message });
}

function readEach(
  entries: DirectoryEntry[],
  read: (entry: DirectoryEntry) => SourceFile | undefined,
  onProgress?: OnProgress,
) {
  return entries.flatMap((entry, index) => {
    onProgress?.(index, entries.length);
    return (entry.type === 'unlistable' ? inaccessible(entry.path, entry.error) : read(entry)) ?? [];
  });
}

/** The manifests of a directory that we only look things up in. */
export function readManifests(root: string, directory: string, onProgress?: OnProgress): SourceFile[] {
  return readEach(
    walk(root, directory),
    ({ path, name }) => (isManifestName(name) ? readFile(resolve(root, path), path) : undefined),
    onProgress,
  );
}

/** The manifests of a directory that may hold anything, with a warning for what a sync would apply unseen. */
export function readShared(root: string, directory: string, onProgress?: OnProgress): SourceFile[] {
  const read = ({ path, name }: DirectoryEntry): SourceFile | undefined => {
    const blank = { path, text: '', documents: [], faults: [] };
    if (name === SOURCE_IGNORE) return blank;
    if (name.endsWith('.jsonnet'))
      return { ...blank, warnings: [{ reason: 'UnexpectedFile', line: 1, message: RUNS_JSONNET }] };
    if (!isManifestName(name) && !isKustomizationName(name)) return undefined;
    const file = readFile(resolve(root, path), path);
    if (!isKustomizationName(name)) return file;
    const warnings = file.documents.flatMap((document) => findOutsideResources(document, directory));
    return { ...(isManifestName(name) ? file : { ...blank, text: file.text }), warnings };
  };
  return readEach(walk(root, directory), read, onProgress);
}

/** All that a GitOps controller could apply from a directory, as documents or as faults. */
export function readApplied(root: string, directory: string, onProgress?: OnProgress): SourceFile[] {
  const entries = walk(root, directory);
  const kustomizations = new Map(
    entries
      .filter(({ name, type }) => type === 'file' && isKustomizationName(name))
      .map(({ path }) => [path, readKustomization(readFile(resolve(root, path), path), root, directory)]),
  );
  // Kustomize applies a listed file whatever its extension.
  const listed = new Set(
    [...kustomizations.values()].flatMap(({ lists }) => lists ?? []).map(({ path }) => path),
  );

  const read = (entry: DirectoryEntry): SourceFile | undefined => {
    const { path, name, type } = entry;
    if (type === 'special')
      return unexpected(entry, 'is a link, which could lead to anything: commit the file itself');
    if (JSONNET.test(name)) return unexpected(entry, RUNS_JSONNET);
    const kustomization = kustomizations.get(path);
    if (kustomization) return kustomization;
    // No manifest, but it decides what Flux applies.
    if (name === SOURCE_IGNORE) return { path, text: '', documents: [], faults: [] };
    return isManifestName(name) || listed.has(path) ? readFile(resolve(root, path), path) : undefined;
  };
  return readEach(entries, read, onProgress);
}

/** A file or directory that the user named. A shell's `grants/bravo/*.yaml` may well take in a kustomization. */
export function readPath(path: string, onProgress?: OnProgress): SourceFile[] {
  if (isDirectory(path)) return readApplied('.', path, onProgress);
  const file = readFile(path, path);
  return [isKustomizationName(basename(path)) ? readKustomization(file, '.', dirname(path)) : file];
}
