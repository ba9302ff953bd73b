import type { LocatedFinding } from '../../api/finding.ts';
import type { Severity } from '../../api/reasons.ts';
import { groupBy, onlyIn } from '../../base/collections.ts';
import { documentsOf, type PolicyFile, type SourceDocument, type SourceFile } from '../../base/source.ts';
import { printable, quote } from '../../base/text.ts';
import { textAt, valueAt } from '../../base/value.ts';
import { listedPaths, type RepositoryFile } from '../files/directory.ts';
import { KUSTOMIZE_FAILS, type KustomizationEntry } from '../files/kustomization.ts';
import { OUR_KINDS } from '../kinds.ts';
import type { Workspace } from '../workspace.ts';

/** What deleting a grant's file can leave behind in a kustomization. */
interface DanglingEntry extends LocatedFinding {
  /** The entry that leads nowhere, unless the whole kustomization is empty. */
  readonly entry?: string;
}

/** The documents that the gate counts on being applied. */
export function ourDocuments({ documents }: SourceFile): SourceDocument[] {
  return documents.filter(({ value }) => OUR_KINDS.includes(textAt(value, 'kind') ?? ''));
}

/** The object that a document becomes, whichever file holds it. */
export function identityOf({ value }: SourceDocument): string {
  return JSON.stringify([textAt(value, 'kind'), textAt(value, 'metadata', 'name')]);
}

/** A file that the controller would pass over, or stop at. */
export function syncFault(
  file: SourceFile,
  line: number,
  message: string,
  severity: Severity = 'error',
): LocatedFinding {
  return { reason: 'Unreadable', severity, file: file.path, line, path: '', message, about: file.documents };
}

/** The directories above a path, nearest first. The gitops directory is ''. */
function directoriesAbove(path: string): string[] {
  const parts = path.split('/');
  return parts.map((_, index) => parts.slice(0, parts.length - 1 - index).join('/'));
}

/** Follows the kustomizations among `files` from the outermost ones, as a build does. */
export function followKustomizations(files: readonly RepositoryFile[]) {
  const kustomizations = groupBy(
    files.filter(({ kustomization }) => kustomization),
    ({ path }) => directoriesAbove(path)[0] ?? '',
  );
  const topOf = (path: string): string | undefined => path.split('/')[0];
  // The gitops directory's own may build some of its directories, and leave the others to another sync.
  const builtFromTop = new Set(listedPaths(kustomizations.get('')?.[0]).map(topOf));
  const ownerOf = (
    path: string,
    counts: (directory: string) => boolean = () => true,
  ): SourceFile | undefined =>
    directoriesAbove(path)
      .filter(counts)
      .filter((directory) => directory !== '' || builtFromTop.has(topOf(path)))
      .map((directory) => kustomizations.get(directory)?.[0])
      .find((owner) => owner !== undefined);

  const manifests = files.filter(({ documents }) => documents.length > 0);
  if (kustomizations.size === 0)
    return { faults: [], dangling: [], unlisted: [], loose: manifests, listerOf: ownerOf };
  const inUse = new Set(manifests.flatMap(({ path }) => directoriesAbove(path)));
  const faults: LocatedFinding[] = [];
  const dangling: DanglingEntry[] = [];
  // No kustomization is above these, so the controller must find them by itself.
  const loose = manifests.filter(({ path }) => !ownerOf(path));
  const outermost = [...kustomizations.keys()].filter((directory) => directory === '' || !ownerOf(directory));
  const reached = new Set([...outermost, ...loose.map(({ path }) => path)]);

  const follow = (owner: SourceFile, { path, line, type }: KustomizationEntry): void => {
    const fault = (what: string, fix: string) =>
      syncFault(owner, line, `${quote(path)} ${what}, ${KUSTOMIZE_FAILS}: ${fix}`);
    if (type === 'missing') {
      dangling.push({ ...fault('does not exist', 'remove this entry'), entry: path });
    } else if (reached.has(path)) {
      faults.push(fault('is applied twice', 'remove this entry'));
    } else if (type === 'directory' && !kustomizations.has(path)) {
      const finding = fault('has no kustomization', 'add one there, or list its files here');
      if (inUse.has(path)) faults.push(finding);
      else dangling.push({ ...finding, entry: path });
      for (const file of manifests) if (file.path.startsWith(`${path}/`)) reached.add(file.path);
    } else {
      reached.add(path);
      pending.push(path);
    }
  };
  const pending = [...outermost];
  for (const directory of pending) {
    const [owner, ...others] = kustomizations.get(directory) ?? [];
    if (!owner) continue;
    for (const other of others)
      faults.push(
        syncFault(other, 1, `is a second kustomization in its directory, ${KUSTOMIZE_FAILS}: keep one`),
      );
    const entries = owner.kustomization?.entries;
    if (!entries && owner.faults.length === 0)
      dangling.push(syncFault(owner, 1, `is empty, ${KUSTOMIZE_FAILS}: write resources: []`));
    for (const entry of entries ?? []) follow(owner, entry);
  }

  const unlisted = manifests.flatMap((file) => {
    const [counted] = ourDocuments(file);
    const owner = ownerOf(file.path);
    if (!counted || !owner || owner.faults.length > 0 || reached.has(file.path)) return [];
    const message = `no kustomization leads to this file, so Kustomize never applies it: list it under resources, starting from ${printable(owner.path)}, or delete it`;
    // A grant that is left out gives no access, while a limit that is left out gives too much.
    return syncFault(file, counted.lineOf([]), message, topOf(file.path) === 'grants' ? 'warning' : 'error');
  });
  /** The kustomization that must list a new file, if any must. */
  const listerOf = (path: string) => ownerOf(path, (directory) => reached.has(directory));
  return { faults, dangling, unlisted, loose, listerOf };
}

/** The grants, ceilings and entries that Kustomize would leave out. Argo CD's directory mode applies them. */
export function findUnlisted({ repository, facts }: Workspace): LocatedFinding[] {
  const { grants, ceilings, catalog = [] } = repository;
  return followKustomizations([...grants, ...ceilings, ...(facts.settings.catalog ? catalog : [])]).unlisted;
}

/** The grants and other policies that count as in force, though Kustomize would leave them out. */
export function findUnapplied(workspace: Workspace, policies: readonly PolicyFile[]): SourceDocument[] {
  return [
    ...findUnlisted(workspace).flatMap(({ about }) => about),
    ...documentsOf(policies.filter(({ isUnlisted }) => isUnlisted)),
  ];
}

/** Tells whether a dangling entry comes of deleting an object. Moving or renaming one deletes nothing. */
export function leftByRevocation(base: readonly RepositoryFile[], head: readonly SourceFile[]) {
  const specOf = ({ value }: SourceDocument): string => JSON.stringify(valueAt(value, 'spec'));
  const [before, after] = [documentsOf(base), documentsOf(head)];
  const addedSpecs = new Set(onlyIn(after, before, identityOf).map(specOf));
  const revokedFrom = new Set(
    onlyIn(before, after, identityOf)
      .filter((document) => !addedSpecs.has(specOf(document)))
      .flatMap(({ file }) => [file, ...directoriesAbove(file)]),
  );
  const listedBefore = new Map(base.map((file) => [file.path, new Set(listedPaths(file))]));
  return ({ file, entry }: DanglingEntry): boolean => {
    const listed = listedBefore.get(file) ?? new Set();
    return (entry === undefined ? [...listed] : [entry]).some(
      (path) => listed.has(path) && revokedFrom.has(path),
    );
  };
}
