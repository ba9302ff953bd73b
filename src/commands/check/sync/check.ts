import { warningsOf, type LocatedFinding } from '../../../api/finding.ts';
import type { Settings } from '../../../api/settings.ts';
import { documentsOf, type SourceDocument } from '../../../base/source.ts';
import type { Repository } from '../../../repo/repository.ts';
import { checkAnnotations } from './annotations.ts';
import { identityOf } from './fault.ts';
import { checkFileForm } from './files.ts';
import { findIgnored, findLooseJson, findVanished } from './flux.ts';
import { checkKustomizationFields } from './kustomization-fields.ts';
import { followKustomizations, type DanglingEntry } from './listing.ts';
import { leftByRevocation } from './revocation.ts';

export interface SyncFinding {
  readonly finding: LocatedFinding;
  readonly causedByChange: boolean;
}

/**
 * What would stop a sync, be skipped by it, or outlive its file. A comment or another file can cause that,
 * so a finding is the change's when the base lacks it. What a revocation leaves behind only warns.
 */
export function checkSync(
  { head, base }: { readonly head: Repository; readonly base?: Repository },
  settings: Settings,
  touches: (document: SourceDocument) => boolean,
): SyncFinding[] {
  const { files, faults, annotations, leftovers } = review(head, settings);
  if (!base) {
    const warnings = leftovers.map(({ finding }) => asWarning(finding));
    return [...faults, ...annotations, ...warnings].map((finding) => ({ finding, causedByChange: true }));
  }

  const before = review(base, settings);
  const isNewFault = isNotAmong(before.faults, ({ file, message }) => [file, message]);
  // By object, so that a grant that has one can still be narrowed or moved.
  const isNewAnnotation = isNotAmong(before.annotations, ({ about, path, message }) => [
    about.map(identityOf),
    path,
    message,
  ]);
  const isNewLeftover = isNotAmong<DanglingEntry>(before.leftovers, ({ finding, entry }) => [
    finding.file,
    entry,
  ]);
  const isRevocation = leftByRevocation(before.files, files);
  return [
    ...faults.map((finding) => ({
      finding,
      causedByChange: finding.about.some(touches) || isNewFault(finding),
    })),
    ...annotations.map((finding) => ({ finding, causedByChange: isNewAnnotation(finding) })),
    ...leftovers.map((leftover) => ({
      finding: leftover.finding,
      causedByChange: isNewLeftover(leftover) && !isRevocation(leftover),
    })),
    ...findVanished(head, base, settings).map((finding) => ({ finding, causedByChange: false })),
  ];
}

function isNotAmong<T>(known: readonly T[], keyOf: (item: T) => unknown): (item: T) => boolean {
  const keys = new Set(known.map((item) => JSON.stringify(keyOf(item))));
  return (item) => !keys.has(JSON.stringify(keyOf(item)));
}

function asWarning(finding: LocatedFinding): LocatedFinding {
  return { ...finding, severity: 'warning' };
}

function review({ grants, ceilings, catalog = [], environments }: Repository, settings: Settings) {
  const files = [...grants, ...ceilings, ...(settings.catalog ? catalog : [])];
  const { faults, leftovers, loose } = followKustomizations(files);
  // The platform may keep anything among its environments, and may sync them apart.
  const amongEnvironments = [...warningsOf(environments), ...environments.flatMap(checkFileForm)];
  return {
    files,
    faults: [
      ...files.flatMap(checkFileForm),
      ...files.flatMap(checkKustomizationFields),
      ...faults,
      ...findLooseJson(loose, settings),
      ...findIgnored(files, settings),
      ...amongEnvironments.map((finding) => ({ ...asWarning(finding), about: [] })),
    ],
    annotations: documentsOf(files).flatMap(checkAnnotations),
    leftovers,
  };
}
