import type { LocatedFinding } from '../../api/finding.ts';
import type { Settings } from '../../api/settings.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../../document/source.ts';
import type { Repository } from '../../repository/files.ts';
import { checkSteering } from './annotations.ts';
import { countedIn, faultOf } from './fault.ts';
import { checkFileForm } from './files.ts';
import { followKustomizations, type Leftover } from './listing.ts';

export interface SyncFinding {
  readonly finding: LocatedFinding;
  readonly isTheChanges: boolean;
}

/**
 * What would stop a sync, be skipped by it, or outlive its file. A comment or another file can cause that,
 * so an error is the change's also when the base lacks it. What a revocation leaves behind only warns.
 */
export function checkSync(
  { head, base }: { readonly head: Repository; readonly base?: Repository },
  settings: Settings,
  touches: (document: SourceDocument) => boolean,
): SyncFinding[] {
  const { faults, leftovers } = review(head, settings);
  if (!base) {
    const warnings = leftovers.map(({ finding }) => ({ ...finding, severity: 'warning' as const }));
    return [...faults, ...warnings].map((finding) => ({ finding, isTheChanges: true }));
  }

  const keyOf = ({ file, path, message }: LocatedFinding): string => JSON.stringify([file, path, message]);
  const known = new Set(review(base, settings).faults.map(keyOf));
  const listedBefore = new Map(
    appliedIn(base, settings).map(({ path, lists }) => [path, new Set(lists?.map((entry) => entry.path))]),
  );
  const isAdded = ({ finding, entry }: Leftover): boolean => {
    const entries = listedBefore.get(finding.file);
    return !entries || (entry !== undefined && !entries.has(entry));
  };
  return [
    ...faults.map((finding) => ({
      finding,
      isTheChanges:
        finding.about.some(touches) || (finding.severity === 'error' && !known.has(keyOf(finding))),
    })),
    ...leftovers.map((leftover) => ({ finding: leftover.finding, isTheChanges: isAdded(leftover) })),
    ...findVanished(head, base, settings).map((finding) => ({ finding, isTheChanges: false })),
  ];
}

function appliedIn({ grants, ceilings, catalog = [] }: Repository, settings: Settings): SourceFile[] {
  return [...grants, ...ceilings, ...(settings.catalog ? catalog : [])];
}

/** What only Flux minds is no fault of a repository that Argo CD may sync. */
function isSyncedByFlux({ writers }: Settings): boolean {
  return writers.every((writer) => writer.includes('flux'));
}

function review(repository: Repository, settings: Settings) {
  const files = appliedIn(repository, settings);
  const { faults, leftovers, loose } = followKustomizations(files);
  const skipped = (isSyncedByFlux(settings) ? loose : [])
    .filter((file) => file.path.endsWith('.json') && countedIn(file).length > 0)
    .map((file) =>
      faultOf(file, 1, 'Flux skips a .json file that no kustomization lists: end its name in .yaml'),
    );
  return {
    faults: [
      ...files.flatMap(checkFileForm),
      ...documentsOf(files).flatMap(checkSteering),
      ...faults,
      ...skipped,
    ],
    leftovers,
  };
}

/** Git keeps no empty directory, and Flux prunes nothing once its path is gone. */
function findVanished(head: Repository, base: Repository, settings: Settings): LocatedFinding[] {
  // The directory has no file left to show this on, and the settings are what name Flux.
  const [file] = head.settings;
  if (!file || !isSyncedByFlux(settings)) return [];
  return (head.absent ?? [])
    .filter((directory) => !base.absent?.includes(directory))
    .map((directory) => {
      const message = `${directory}/ is gone with its last file, so Flux fails and leaves that in the cluster: commit an empty ${directory}/.gitkeep`;
      return faultOf(file, 1, message, 'warning');
    });
}
