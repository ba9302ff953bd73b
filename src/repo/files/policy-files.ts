import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import { groupBy, indexBy } from '../../base/collections.ts';
import type { PolicyFile, SourceDocument, SourceFile } from '../../base/source.ts';
import { printable } from '../../base/text.ts';
import { recordAt, textAt } from '../../base/value.ts';
import { unreadable } from '../../base/yaml/decode.ts';
import { faultyFile } from '../../base/yaml/parse.ts';
import type { OnProgress } from './directory.ts';
import {
  findKustomization,
  isKustomizationName,
  parseKustomization,
  type Kustomization,
  type Prefetch,
  type Transform,
} from './kustomization.ts';
import { inaccessible, readFile, SOURCE_LIMITS } from './read-file.ts';
import { isDirectory, isManifestName, walk } from './walk.ts';

export const POLICY_KINDS = ['NetworkPolicy', 'CiliumNetworkPolicy', 'CiliumClusterwideNetworkPolicy'];
const GENERATOR = /^(helmChart|generators)/i;
const NOT_LISTED =
  'its kustomization does not list this file, so it may not be live: list it, name it as an argument, or delete it';
const USE_BUILD = 'use the output of kustomize build';

/** A kustomization among the sources or above them. Its paths are absolute. */
interface Overlay extends Kustomization {
  readonly location: string;
  /** For each kind of policy, the first key that could change one. */
  readonly changes: ReadonlyMap<unknown, Pick<Transform, 'key' | 'line'> | undefined>;
}

/** One way up from a file, through the kustomizations that include it. */
interface Build {
  readonly namespace?: string;
  readonly overlays: readonly Overlay[];
}

const UNBUILT: Build = { overlays: [] };

/** A file or directory of manifests, and the path to report it under. */
export interface PolicySource {
  readonly location: string;
  readonly shownAs: string;
  /** For the documents in it that name no namespace. */
  readonly namespace?: string;
  /** Why it is not read. */
  readonly fault?: string;
}

interface SourceReading {
  readonly defaultNamespace?: string;
  readonly onProgress?: OnProgress;
  readonly prefetch?: Prefetch;
}

/** Manifests with each document in the namespace that it is applied to: once for each, under several overlays. */
export function readPolicyFiles(
  sources: readonly PolicySource[],
  { defaultNamespace, ...reading }: SourceReading,
): PolicyFile[] {
  const { files, overlays } = readSources(sources, reading);
  const patchesOf = ({ transforms }: Overlay) => transforms.filter(({ key }) => key.startsWith('patches'));
  const includers = indexBy(overlays.values(), (overlay) =>
    [...(overlay.entries ?? []), ...patchesOf(overlay)].map(({ path }) => path),
  );
  const fluxTargets = fluxTargetsIn(files);
  const named = new Set(sources.map(({ location }) => resolve(location)));
  const withNamespace = sources.filter(({ namespace }) => namespace !== undefined);
  const givenNamespaces = groupBy(withNamespace, ({ location }) => resolve(location));

  // The outermost namespace wins, as in Kustomize.
  const buildsOf = (path: string, inner: Build): Build[] => {
    const next = includers.get(path)?.filter((overlay) => !inner.overlays.includes(overlay));
    if (next?.length) return next.flatMap((overlay) => buildsThrough(overlay, inner));
    const targets = nearestIn(fluxTargets, path) ?? [inner];
    return targets.map(({ namespace = inner.namespace }) => ({ ...inner, namespace }));
  };
  const buildsThrough = (overlay: Overlay, inner: Build): Build[] =>
    buildsOf(dirname(overlay.location), {
      namespace: overlay.namespace ?? inner.namespace,
      overlays: [...inner.overlays, overlay],
    });

  const isLeftOut = (location: string, overlay: Overlay): boolean =>
    files.has(overlay.location) &&
    Boolean(overlay.entries?.length) &&
    ![location, ...ancestorsOf(location)]
      .filter((path) => path.length > dirname(overlay.location).length)
      .some((path) => includers.has(path) || named.has(path));

  return [...files].map(([location, file]) => {
    const above = ancestorsOf(location).flatMap((directory) => overlays.get(directory) ?? []);
    const [nearest] = above;
    const isOverlay = nearest?.location === location;
    const builds = isOverlay ? buildsThrough(nearest, UNBUILT) : buildsOf(location, UNBUILT);
    const guessed = above.find(({ namespace }) => namespace !== undefined)?.namespace ?? defaultNamespace;
    const fallbacks = nearestIn(givenNamespaces, location)?.map(({ namespace }) => namespace) ?? [guessed];
    const documents = file.documents.flatMap((document) => place(document, builds, fallbacks));
    const builtBy = builds
      .flatMap((build) => build.overlays.filter((overlay) => !files.has(overlay.location)))
      .flatMap((overlay) => [overlay.location, ...patchesOf(overlay).map(({ path }) => path)])
      .map((each) => ({ location: each, path: posix.join(file.path, relative(location, each)) }));
    const placed = { ...file, documents, ...(builtBy.length > 0 && { builtBy }) };
    const line = isOverlay && findUnreadLine(nearest, file);
    if (line) {
      const doubt = `line ${line} cannot be followed, and may add a policy: ${USE_BUILD}`;
      const blank = place({ file: file.path, value: {}, lineOf: () => line }, builds, fallbacks);
      return {
        ...placed,
        doubt,
        rewritten: documents.length > 0 ? documents : blank,
        onlyAdds: file.faults.length === 0,
      };
    }

    const policies = documents.filter(({ value }) => POLICY_KINDS.includes(textAt(value, 'kind') ?? ''));
    // A file that the user names may be the output of the kustomization beside it.
    const implied = named.has(location) && nearest?.entries ? [] : above.slice(0, 1);
    for (const overlay of [...builds.flatMap((build) => build.overlays), ...implied]) {
      const [change] = policies.flatMap(({ value }) => overlay.changes.get(textAt(value, 'kind')) ?? []);
      if (!change) continue;
      const at = `${printable(posix.join(file.path, relative(location, overlay.location)))}:${change.line}`;
      const doubt = `${printable(change.key)} at ${at} may change this policy: ${USE_BUILD}`;
      return { ...placed, doubt, rewritten: policies };
    }
    if (policies.length === 0 || !nearest || !isLeftOut(location, nearest)) return placed;
    // Flux and Argo CD apply a directory that has no kustomization as it is.
    const hasOwn = dirname(nearest.location) === dirname(location);
    return hasOwn ? { ...placed, doubt: NOT_LISTED } : { ...placed, isUnlisted: true };
  });
}

/** The line of a chart, a generator, a remote base or a fault. Each may bring policies that no file here shows. */
function findUnreadLine({ entries, transforms }: Kustomization, { faults }: SourceFile): number | undefined {
  const remote = entries?.find(({ type, mayBeRemote }) => type === 'missing' && mayBeRemote);
  const generator = transforms.find(
    ({ key, mayChange }) => GENERATOR.test(key) && mayChange('NetworkPolicy'),
  );
  return (faults[0] ?? remote ?? generator)?.line;
}

/** A file that no kustomization builds. */
export function placeFile(file: SourceFile, namespace?: string): PolicyFile {
  const documents = file.documents.flatMap((document) => place(document, [UNBUILT], [namespace]));
  return { ...file, documents };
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
      const namespace = textAt(value, 'spec', 'targetNamespace');
      // It would move itself too, so its path is in another repository.
      if (!directory || (namespace && ancestorsOf(location).includes(directory))) return [];
      return [{ directory, namespace }];
    }),
  );
  return groupBy(targets, ({ directory }) => directory);
}

/** Files by absolute path, with the bases that their kustomizations take from elsewhere. Overlays by directory. */
function readSources(sources: readonly PolicySource[], { onProgress, prefetch }: SourceReading) {
  const files = new Map<string, SourceFile>();
  const overlays = new Map<string, Overlay>();
  const followed = new Set<string>();
  const pending = [...sources];
  for (const source of pending) {
    if (source.fault !== undefined) {
      files.set(resolve(source.location), faultyFile(source.shownAs, unreadable(1, source.fault)));
      continue;
    }
    const entries = isDirectory(source.location)
      ? walk(source.location, '.')
      : [{ path: '', name: '', error: undefined }];
    for (const [index, { path, name, error }] of entries.entries()) {
      onProgress?.(index, entries.length);
      const location = resolve(source.location, path);
      if (files.has(location) || (name && !isManifestName(name) && !isKustomizationName(name))) continue;
      const shownAs = posix.join(source.shownAs, path);
      const file = error ? inaccessible(shownAs, error) : readFile(location, shownAs, SOURCE_LIMITS);
      files.set(location, file);
      if (!isKustomizationName(basename(location))) continue;
      const overlay = toOverlay(location, file, prefetch);
      if (!overlays.has(dirname(location))) overlays.set(dirname(location), overlay);
      for (const entry of overlay.entries ?? []) {
        prefetch?.(entry.path);
        // By the real path, since links can form a loop.
        if (!existsSync(entry.path) || followed.has(realpathSync(entry.path))) continue;
        if (isDirectory(entry.path)) followed.add(realpathSync(entry.path));
        pending.push({ location: entry.path, shownAs: posix.join(shownAs, relative(location, entry.path)) });
      }
    }
  }
  for (const directory of new Set([...files.keys()].flatMap(ancestorsOf))) {
    const location = overlays.has(directory) ? undefined : findKustomization(directory);
    if (location) overlays.set(directory, toOverlay(location, readFile(location, location), prefetch));
  }
  return { files, overlays };
}

function toOverlay(location: string, file: SourceFile, prefetch?: Prefetch): Overlay {
  const kustomization = parseKustomization({ ...file, path: location }, '.', prefetch);
  const [fault] = [...file.faults, ...kustomization.faults];
  const findChange = (kind: string) =>
    fault
      ? { key: 'a kustomization that cannot be read', line: fault.line }
      : kustomization.transforms.find(({ mayChange }) => mayChange(kind));
  return {
    ...kustomization,
    location,
    changes: new Map(POLICY_KINDS.map((kind) => [kind, findChange(kind)])),
  };
}

/** The nearest first. */
function ancestorsOf(path: string): string[] {
  return basename(path) === '' ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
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
