import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import * as z from 'zod';
import type { FileFault, SourceDocument, SourceFile } from '../../base/source.ts';
import { isRecord, listAt, recordAt, textAt, valueAt } from '../../base/value.ts';
import { unreadable } from '../../base/yaml/decode.ts';
import { readFile } from './read-file.ts';
import { transformMayChange, valuesIn, type ReferencedFiles } from './transforms.ts';
import { isDirectory } from './walk.ts';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
export const KUSTOMIZE_FAILS = 'so Kustomize fails and nothing here is applied, not even a revocation';

/** A kustomization, read once. Its users decide what to refuse. */
export interface Kustomization {
  readonly namespace?: string;
  /** Absent where it has no list at all, which Kustomize refuses. */
  readonly entries?: readonly KustomizationEntry[];
  readonly transforms: readonly Transform[];
  /** What Kustomize itself fails on, or skips. */
  readonly faults: readonly FileFault[];
}

/** One entry of `resources`, `bases` or `components`. */
export interface KustomizationEntry {
  readonly line: number;
  /** From the same place as the kustomization's own path. */
  readonly path: string;
  readonly type: 'file' | 'directory' | 'missing';
  /** It is absolute, or Kustomize could take it for a URL, which it prefers to a local path. */
  readonly mayBeRemote: boolean;
}

/** A key, or one item of it, that does more than list `resources`. */
export interface Transform {
  readonly key: string;
  readonly line: number;
  /** Where it leads, if it names a file, as a patch may. */
  readonly path: string;
  /** False only where it certainly cannot change, add or drop an object of this kind. */
  readonly mayChange: (kind: string) => boolean;
}

// Kustomize matches keys in any case. One that is not in lower case is an unknown transform too.
const LISTS = /^(resources|bases|components)$/iu;
// An absolute path, a URL, or a host with no scheme, as in `github.com/org/repo`.
const NOT_RELATIVE = /^\/|[:?]|^\w[^/]*[.@][^/]*\//;
const MAX_COMPONENT_DEPTH = 4;

export function isKustomizationName(name: string): boolean {
  return KUSTOMIZATION_NAMES.includes(name);
}

/** Puts a file, or a directory's manifests, on disk before it is read. A git revision needs this. */
export type Prefetch = (location: string) => void;

/** `file.path` starts at `root`. The files that a transform names are read only once `mayChange` is asked. */
export function parseKustomization(
  file: SourceFile,
  root: string,
  prefetch?: Prefetch,
  depth = 0,
): Kustomization {
  const pathOf = (entry: string): string => posix.join(file.path, '..', entry).replace(/\/$/, '');
  const toEntry = (entry: unknown): Omit<KustomizationEntry, 'line'> => {
    if (typeof entry !== 'string') return { path: '', type: 'missing', mayBeRemote: true };
    const path = pathOf(entry);
    return { path, type: typeOf(resolve(root, path)), mayBeRemote: NOT_RELATIVE.test(entry) };
  };
  const fetchEntry = (entry: unknown) => {
    if (typeof entry === 'string') prefetch?.(resolve(root, pathOf(entry)));
    return toEntry(entry);
  };
  const files: ReferencedFiles = {
    read(entry) {
      const { path, type, mayBeRemote } = fetchEntry(entry);
      if (mayBeRemote) return undefined;
      // A missing file changes nothing: the build fails.
      return type === 'missing' ? [] : valuesIn(readFile(resolve(root, path), path));
    },
    // A component's keys apply to all that its parent lists.
    componentMayChange(entry, kind) {
      const { path, mayBeRemote } = fetchEntry(entry);
      const location = findKustomization(resolve(root, path));
      if (mayBeRemote || location === undefined) return mayBeRemote;
      const source = readFile(location, posix.join(path, 'kustomization.yaml'));
      if (source.faults.length > 0 || depth === MAX_COMPONENT_DEPTH) return true;
      const { namespace, transforms } = parseKustomization(source, root, prefetch, depth + 1);
      return namespace !== undefined || transforms.some(({ mayChange }) => mayChange(kind));
    },
  };

  const fields = file.documents.flatMap(fieldsOf);
  const items = fields.flatMap(({ key, value, lineOf }) =>
    Array.isArray(value) && value.length > 0
      ? value.map((item: unknown, index) => ({ key, value, item, line: lineOf([key, index]) }))
      : { key, value, item: value, line: lineOf([key]) },
  );
  const namespace = textAt(file.documents[0]?.value, 'namespace');
  return {
    namespace: namespace === '' ? undefined : namespace,
    entries: fields.some(({ key, value }) => LISTS.test(key) && Array.isArray(value))
      ? items
          .filter(({ key, value, item }) => LISTS.test(key) && item !== value)
          .map(({ item, line }) => ({ ...toEntry(item), line }))
      : undefined,
    transforms: items
      .filter(({ key, value }) => key !== 'resources' || !Array.isArray(value ?? []))
      .map(({ key, item, line }) => ({
        key,
        line,
        path: pathOf(textAt(item) ?? textAt(item, 'path') ?? ''),
        mayChange: (kind) => transformMayChange(key, item, kind, files),
      })),
    faults: findFaults(file.documents),
  };
}

export function findKustomization(directory: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => resolve(directory, name)).find(existsSync);
}

function typeOf(location: string): KustomizationEntry['type'] {
  if (isDirectory(location)) return 'directory';
  return existsSync(location) ? 'file' : 'missing';
}

/** All but the header. A document that is no plain kustomization, such as Flux's kind of that name, keeps its `kind`. */
function fieldsOf({ value, lineOf }: SourceDocument) {
  const { apiVersion, kind } = recordAt(value);
  const isPlain =
    isRecord(value) &&
    (textAt(kind) ?? 'Kustomization') === 'Kustomization' &&
    (textAt(apiVersion)?.startsWith('kustomize.config.k8s.io/') ?? true);
  const fields = Object.entries(recordAt(value))
    .filter(([key]) => !['apiVersion', 'kind', 'metadata'].includes(key))
    .map(([key, field]) => ({ key, value: field, lineOf }));
  return isPlain ? fields : [{ key: 'kind', value: kind, lineOf }, ...fields];
}

const text = z.string().nullish();
const textMap = z.record(z.string(), text).nullish();
const METADATA = z
  .strictObject({ name: text, namespace: text, labels: textMap, annotations: textMap })
  .nullish();

/** The header changes no resource, but Kustomize reads it strictly. */
function findFaults([first, ...later]: readonly SourceDocument[]): FileFault[] {
  if (!first) return [];
  const fault = (key: string, what: string, fix: string): FileFault =>
    unreadable(first.lineOf([key]), `${key} ${what}, ${KUSTOMIZE_FAILS}: ${fix}`);
  const header =
    textAt(first.value, 'kind') === 'Component'
      ? { apiVersion: 'kustomize.config.k8s.io/v1alpha1' }
      : { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' };

  const faults = Object.entries(header).flatMap(([key, expected]) => {
    const value = valueAt(first.value, key) ?? '';
    return value === '' || value === expected ? [] : fault(key, 'is unknown', `write ${expected}`);
  });
  if (!METADATA.safeParse(valueAt(first.value, 'metadata')).success)
    faults.push(fault('metadata', 'is not a map of name, namespace, labels and annotations', 'remove it'));
  const second = later.find(({ value }) => listAt(value, 'resources').length > 0);
  if (second)
    faults.push(
      unreadable(second.lineOf([]), 'Kustomize reads only the first document: merge this one into it'),
    );
  return faults;
}
