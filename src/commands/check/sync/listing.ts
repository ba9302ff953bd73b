import type { LocatedFinding } from '../../../api/finding.ts';
import { groupBy } from '../../../base/collections.ts';
import type { ListedPath, SourceFile } from '../../../base/source.ts';
import { printable, quote } from '../../../base/text.ts';
import { countedIn, faultOf, STOPS } from './fault.ts';

/** What deleting a grant's file can leave behind in a kustomization. */
export interface DanglingEntry {
  readonly finding: LocatedFinding;
  /** The entry that leads nowhere, unless the whole kustomization is empty. */
  readonly entry?: string;
}

export interface Listing {
  readonly faults: LocatedFinding[];
  readonly leftovers: DanglingEntry[];
  /** Manifests with no kustomization above them, which the controller must find by itself. */
  readonly loose: SourceFile[];
}

/** The directories above a path, nearest first. The gitops directory is ''. */
export function directoriesAbove(path: string): string[] {
  const parts = path.split('/');
  return parts.map((_, index) => parts.slice(0, parts.length - 1 - index).join('/'));
}

/** Follows the kustomizations among `files` from the outermost ones, as a build does. */
export function followKustomizations(files: readonly SourceFile[]): Listing {
  const kustomizations = groupBy(
    files.filter(({ lists }) => lists !== undefined),
    ({ path }) => directoriesAbove(path)[0] ?? '',
  );
  const topOf = (path: string): string | undefined => path.split('/')[0];
  // The gitops directory's own may build some of its directories, and leave the others to another sync.
  const builtFromTop = new Set(kustomizations.get('')?.[0].lists?.map(({ path }) => topOf(path)));
  const ownerOf = (path: string): SourceFile | undefined =>
    directoriesAbove(path)
      .filter((directory) => directory !== '' || builtFromTop.has(topOf(path)))
      .map((directory) => kustomizations.get(directory)?.[0])
      .find((owner) => owner !== undefined);

  const manifests = files.filter(({ documents }) => documents.length > 0);
  if (kustomizations.size === 0) return { faults: [], leftovers: [], loose: manifests };
  const inUse = new Set(manifests.flatMap(({ path }) => directoriesAbove(path)));
  const listing: Listing = {
    faults: [],
    leftovers: [],
    loose: manifests.filter(({ path }) => !ownerOf(path)),
  };
  const outermost = [...kustomizations.keys()].filter((directory) => directory === '' || !ownerOf(directory));
  const reached = new Set([...outermost, ...listing.loose.map(({ path }) => path)]);

  const follow = (owner: SourceFile, { path, line, type }: ListedPath): void => {
    const fault = (what: string, fix: string) =>
      faultOf(owner, line, `${quote(path)} ${what}, ${STOPS}: ${fix}`);
    if (type === 'missing') {
      listing.leftovers.push({ finding: fault('does not exist', 'remove this entry'), entry: path });
    } else if (reached.has(path)) {
      listing.faults.push(fault('is applied twice', 'remove this entry'));
    } else if (type === 'directory' && !kustomizations.has(path)) {
      const finding = fault('has no kustomization', 'add one there, or list its files here');
      if (inUse.has(path)) listing.faults.push(finding);
      else listing.leftovers.push({ finding, entry: path });
      for (const file of manifests) if (file.path.startsWith(`${path}/`)) reached.add(file.path);
    } else {
      reached.add(path);
      pending.push(path);
    }
  };
  const pending = [...outermost];
  for (const directory of pending) {
    const [owner, ...rivals] = kustomizations.get(directory) ?? [];
    if (!owner) continue;
    for (const rival of rivals)
      listing.faults.push(
        faultOf(rival, 1, `is a second kustomization in its directory, ${STOPS}: keep one`),
      );
    if (owner.lists === null && owner.faults.length === 0)
      listing.leftovers.push({ finding: faultOf(owner, 1, `is empty, ${STOPS}: write resources: []`) });
    for (const entry of owner.lists ?? []) follow(owner, entry);
  }

  for (const file of manifests) {
    const [counted] = countedIn(file);
    const owner = ownerOf(file.path);
    if (!counted || !owner || owner.faults.length > 0 || reached.has(file.path)) continue;
    const message = `no kustomization leads to this file, so Kustomize never applies it: list it under resources, starting from ${printable(owner.path)}, or delete it`;
    // A grant that is left out gives no access, while a limit that is left out gives too much.
    listing.faults.push(
      faultOf(file, counted.lineOf([]), message, topOf(file.path) === 'grants' ? 'warning' : 'error'),
    );
  }
  return listing;
}
