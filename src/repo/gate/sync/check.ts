import { asWarning, findingIn, warningsOf, type LocatedFinding } from '../../../api/finding.ts';
import type { Settings } from '../../../api/settings.ts';
import { documentsOf, type SourceDocument } from '../../../base/source.ts';
import { textAt, valueAt } from '../../../base/value.ts';
import {
  annotationsForbiddenOn,
  findForbiddenAnnotations,
  MAKES_SYNC_WAIT,
  STOPS_SYNC,
} from '../../annotations.ts';
import { POLICY_KINDS } from '../../files/policy-files.ts';
import type { Repository } from '../../files/repository.ts';
import { OUR_KINDS } from '../../kinds.ts';
import { followKustomizations, identityOf, leftByRevocation } from '../../review/listing.ts';
import { checkFileForm, findForeignEnvironments, findOversizedSync } from './files.ts';
import { findDeletedDirectories, findIgnored, findLooseJson } from './flux.ts';

/**
 * What would stop a sync, be skipped by it, or outlive its file. A comment or another file can cause that,
 * so a finding is inherited only when the base has it too. What a revocation leaves behind only warns.
 */
export function checkSync(
  head: Repository,
  base: Repository | undefined,
  settings: Settings,
  touches: (document: SourceDocument) => boolean,
): LocatedFinding[] {
  const { files, faults, annotations, dangling } = reviewSide(head, settings);
  if (!base) return [...faults, ...annotations, ...dangling.map(asWarning)];

  const before = reviewSide(base, settings);
  const hadFault = isAmong(before.faults, ({ file, message }) => [file, message]);
  // By object, so that a grant that has one can still be narrowed or moved.
  const hadAnnotation = isAmong(before.annotations, ({ about, path, message }) => [
    about.map(identityOf),
    path,
    message,
  ]);
  const wasDangling = isAmong(before.dangling, ({ file, entry }) => [file, entry]);
  const isRevocation = leftByRevocation(before.files, files);
  return [
    ...faults.map((each) => ({ ...each, inherited: hadFault(each) && !each.about.some(touches) })),
    ...annotations.map((each) => ({ ...each, inherited: hadAnnotation(each) })),
    ...dangling.map((each) => ({ ...each, inherited: wasDangling(each) || isRevocation(each) })),
    ...findDeletedDirectories(head, base, settings).map((each) => ({ ...each, inherited: true })),
  ];
}

function isAmong<T>(known: readonly T[], keyOf: (item: T) => unknown): (item: T) => boolean {
  const keys = new Set(known.map((item) => JSON.stringify(keyOf(item))));
  return (item) => keys.has(JSON.stringify(keyOf(item)));
}

function reviewSide(repository: Repository, settings: Settings) {
  const { grants, ceilings, catalog = [], environments, baselines = [] } = repository;
  const files = [...grants, ...ceilings, ...baselines, ...(settings.catalog ? catalog : [])];
  const { faults, dangling, unlisted, loose } = followKustomizations(files);
  // The platform may keep anything among its environments, and may sync them apart.
  const amongEnvironments = [...warningsOf(environments), ...environments.flatMap(checkFileForm)];
  return {
    files,
    faults: [
      ...files.flatMap(checkFileForm),
      ...faults,
      ...unlisted,
      ...findLooseJson(loose, settings),
      ...findIgnored(files, settings),
      ...findOversizedSync([...grants, ...ceilings, ...catalog]),
      ...findForeignEnvironments(environments, settings),
      ...amongEnvironments.map((finding) => ({ ...asWarning(finding), about: [] })),
    ],
    annotations: documentsOf(files).flatMap(checkAnnotations),
    dangling,
  };
}

/** Another kind may have any annotation that affects that object alone. */
function checkAnnotations(document: SourceDocument): LocatedFinding[] {
  const kind = textAt(document.value, 'kind') ?? '';
  const find = (forbidden: typeof STOPS_SYNC) =>
    findForbiddenAnnotations(valueAt(document.value, 'metadata'), forbidden).map((each) =>
      findingIn(document, each),
    );
  const refused = find(OUR_KINDS.includes(kind) ? annotationsForbiddenOn(kind) : STOPS_SYNC);
  if (refused.length > 0 || POLICY_KINDS.includes(kind)) return refused;
  // Earlier releases allowed these, so one fails only the change that adds it.
  return find(MAKES_SYNC_WAIT).map((finding) => ({ ...finding, inherited: true }));
}
