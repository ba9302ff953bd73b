import { existsSync } from 'node:fs';
import { basename, dirname, join, posix, resolve, sep } from 'node:path';
import { groupBy } from '../../base/collections.ts';
import type { PolicyFile, SourceDocument, SourceFile } from '../../base/source.ts';
import { listAt, recordAt, textAt, valueAt } from '../../base/value.ts';
import { readManifests, type OnProgress } from './directory.ts';
import { readFile } from './read-file.ts';
import { isDirectory, isKustomizationName, KUSTOMIZATION_NAMES } from './walk.ts';

const LISTS = ['resources', 'bases', 'components'];
const REWRITES = ['patches', 'patchesStrategicMerge', 'patchesJson6902', 'replacements', 'transformers'];
const POLICY_KIND = /\b(Cilium\w*)?NetworkPolicy\b/;

/** What Kustomize does to a file on one way up from it to an overlay. */
interface Build {
  readonly namespace?: string;
  /** A kustomization on the way may change policies, or cannot be read. */
  readonly isOpaque: boolean;
}

interface Kustomization extends Build {
  readonly directory: string;
  /** It is among the sources, and not only above them. */
  readonly isRead: boolean;
  /** Absolute paths. */
  readonly includes: readonly string[];
}

/** A file or directory of manifests, and the path to report it under. */
export interface PolicySource {
  readonly location: string;
  readonly shownAs: string;
  /** For the documents in it that name no namespace. */
  readonly namespace?: string;
}

/** Manifests with each document in the namespace that it is applied to: once for each, under several overlays. */
export function readPolicyFiles(
  sources: readonly PolicySource[],
  defaultNamespace?: string,
  onProgress?: OnProgress,
): PolicyFile[] {
  const files = readSources(sources, onProgress);
  const directories = new Set([...files.keys()].flatMap(ancestorsOf));
  const kustomizations = [...directories].flatMap((directory) => readKustomizationIn(directory, files) ?? []);
  const byDirectory = new Map(kustomizations.map((each) => [each.directory, each]));
  const includers = groupBy(
    kustomizations.flatMap((kustomization) =>
      kustomization.includes.map((path) => ({ path, kustomization })),
    ),
    ({ path }) => path,
  );

  const fluxTargets = fluxTargetsIn(files);
  const given = groupBy(
    sources.filter(({ namespace }) => namespace !== undefined),
    ({ location }) => resolve(location),
  );

  // The outermost namespace wins, as in Kustomize.
  const buildsOf = (path: string, seen: readonly string[]): Build[] => {
    const next = includers.get(path)?.filter(({ kustomization }) => !seen.includes(kustomization.directory));
    if (!next?.length)
      return (nearestIn(fluxTargets, path) ?? [{ namespace: undefined }]).map(({ namespace }) => ({
        namespace,
        isOpaque: false,
      }));
    return next.flatMap(({ kustomization: { directory, namespace, isOpaque } }) =>
      buildsOf(directory, [...seen, directory]).map((outer) => ({
        namespace: outer.namespace ?? namespace,
        isOpaque: outer.isOpaque || isOpaque,
      })),
    );
  };

  const named = new Set(sources.map(({ location }) => resolve(location)));
  const isLeftOut = (location: string, { directory, isRead, includes }: Kustomization): boolean =>
    isRead &&
    includes.length > 0 &&
    ![location, ...ancestorsOf(location)]
      .filter((path) => path.length > directory.length)
      .some((path) => includers.has(path) || named.has(path));

  return [...files].map(([location, file]) => {
    const builds = buildsOf(location, []);
    const above = ancestorsOf(location).flatMap((directory) => byDirectory.get(directory) ?? []);
    const isOpaque = builds.some((build) => build.isOpaque) || above[0]?.isOpaque;
    const guessed = above.find(({ namespace }) => namespace !== undefined)?.namespace ?? defaultNamespace;
    const fallbacks = nearestIn(given, location)?.map(({ namespace }) => namespace) ?? [guessed];
    const documents = file.documents.flatMap((document) => place(document, builds, fallbacks));
    if (!documents.some(isPolicy)) return { ...file, documents };
    if (isOpaque) {
      const doubt = 'a kustomization patches policies or cannot be read: use the output of kustomize build';
      return { ...file, documents, doubt };
    }
    if (!above[0] || !isLeftOut(location, above[0])) return { ...file, documents };
    // Flux and Argo CD apply a directory that has no kustomization as it is.
    return { ...file, documents, unlistedBy: above[0].directory === dirname(location) ? 'own' : 'parent' };
  });
}

/** A file that no kustomization builds. */
export function placeFile(file: SourceFile, namespace?: string): PolicyFile {
  const documents = file.documents.flatMap((document) => place(document, [{ isOpaque: false }], [namespace]));
  return { ...file, documents };
}

function isPolicy({ value }: SourceDocument): boolean {
  return POLICY_KIND.test(textAt(value, 'kind') ?? '');
}

/** What is held for a path, or for the nearest directory above it. */
function nearestIn<T>(byPath: ReadonlyMap<string, T>, path: string): T | undefined {
  if (byPath.size === 0) return undefined;
  return byPath.get([path, ...ancestorsOf(path)].find((each) => byPath.has(each)) ?? '');
}

/** The `targetNamespace` of Flux's Kustomizations, by the directory that each applies. */
function fluxTargetsIn(files: ReadonlyMap<string, SourceFile>): Map<string, { namespace?: string }[]> {
  const targets = [...files].flatMap(([location, { documents }]) =>
    documents.flatMap(({ value }) => {
      const path = textAt(value, 'spec', 'path');
      if (!path || !textAt(value, 'apiVersion')?.startsWith('kustomize.toolkit.fluxcd.io/')) return [];
      // The path starts at the top of the repository, which is one of the directories above.
      const directory = ancestorsOf(location)
        .map((top) => resolve(join(top, path)))
        .find(isDirectory);
      return directory ? [{ directory, namespace: textAt(value, 'spec', 'targetNamespace') }] : [];
    }),
  );
  return groupBy(targets, ({ directory }) => directory);
}

/** By absolute path, with the bases that their kustomizations take from elsewhere. */
function readSources(sources: readonly PolicySource[], onProgress?: OnProgress): Map<string, SourceFile> {
  const files = new Map<string, SourceFile>();
  const done: string[] = [];
  const pending = [...sources];
  for (const source of pending) {
    const start = resolve(source.location);
    const isRead =
      files.has(start) || (isDirectory(start) && done.some((path) => `${start}${sep}`.startsWith(path)));
    if (isRead) continue;
    done.push(`${start}${sep}`);
    for (const [location, file] of readSource(source, onProgress)) {
      files.set(location, file);
      if (!isKustomizationName(basename(location))) continue;
      const listed = LISTS.flatMap((key) => listAt(file.documents[0]?.value, key))
        .flatMap((entry) => textAt(entry) ?? [])
        .map((entry) => ({
          location: resolve(location, '..', entry),
          shownAs: posix.join(file.path, '..', entry),
        }));
      pending.push(...listed.filter((each) => existsSync(each.location)));
    }
  }
  return files;
}

function readSource({ location, shownAs }: PolicySource, onProgress?: OnProgress): [string, SourceFile][] {
  if (!isDirectory(location)) return [[resolve(location), readFile(location, shownAs)]];
  return readManifests(location, '.', onProgress).map((file) => {
    const path = posix.join(shownAs, file.path);
    const documents = file.documents.map((document) => ({ ...document, file: path }));
    return [resolve(location, file.path), { ...file, path, documents }];
  });
}

/** The nearest first. */
function ancestorsOf(path: string): string[] {
  return basename(path) === '' ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
}

function readKustomizationIn(
  directory: string,
  files: ReadonlyMap<string, SourceFile>,
): Kustomization | undefined {
  const location = KUSTOMIZATION_NAMES.map((name) => join(directory, name)).find(existsSync);
  if (location === undefined) return undefined;
  const { documents, faults } = files.get(location) ?? readFile(location, location);
  const value = documents[0]?.value;
  const pathsIn = (entries: unknown[]): string[] =>
    entries
      .flatMap((entry) => textAt(entry) ?? textAt(entry, 'path') ?? [])
      .map((path) => resolve(directory, path));

  const rewrites = REWRITES.flatMap((key) => listAt(value, key));
  const patchFiles = pathsIn(rewrites);
  const patchTexts = patchFiles.map((path) => (files.get(path) ?? readFile(path, path)).text);
  const targetsAnyKind = rewrites.some(
    (entry) => valueAt(entry, 'target') && !textAt(entry, 'target', 'kind'),
  );
  return {
    directory,
    isRead: files.has(location),
    namespace: namespaceAt(value),
    includes: [...pathsIn(LISTS.flatMap((key) => listAt(value, key))), ...patchFiles],
    isOpaque: faults.length > 0 || targetsAnyKind || POLICY_KIND.test(JSON.stringify([rewrites, patchTexts])),
  };
}

function namespaceAt(value: unknown): string | undefined {
  const namespace = textAt(value, 'namespace');
  return namespace === '' ? undefined : namespace;
}

function place(
  document: SourceDocument,
  builds: readonly Build[],
  fallbacks: readonly (string | undefined)[],
): SourceDocument[] {
  const metadata = recordAt(document.value, 'metadata');
  const own = metadata.namespace === '' ? undefined : metadata.namespace;
  const namespaces = new Set(
    builds.flatMap(({ namespace }) => fallbacks.map((fallback) => namespace ?? own ?? fallback)),
  );
  return [...namespaces].map((namespace) => ({
    ...document,
    value: { ...recordAt(document.value), metadata: { ...metadata, namespace } },
  }));
}
