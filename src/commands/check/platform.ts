import type { CatalogEntry } from '../../api/catalog.ts';
import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { formatEnvironment, type EnvironmentId } from '../../api/service.ts';
import type { Sourced } from '../../base/source.ts';
import type { FieldPath } from '../../base/value.ts';
import { namespaceOf } from '../../grant/parties/naming.ts';
import { fileOf } from '../../grant/parties/records.ts';
import { areRivals } from '../../grant/rules/ownership.ts';
import type { Platform } from '../../repo/platform.ts';
import { checkUniqueNames } from '../../repo/review/placement.ts';
import { warnAboutEmptyLists } from '../../repo/review/warnings.ts';

/** What is wrong with the platform's own files, short of making them unreadable. */
export function checkPlatform(platform: Platform): LocatedFinding[] {
  const { ceilings, catalog, environments, parties, settings } = platform;
  const contested = (owner: Sourced<EnvironmentId>, namespace: string, path: FieldPath): LocatedFinding[] => {
    const rival = parties.ownersOf(namespace).find((other) => areRivals(other, owner, settings));
    if (!rival) return [];
    const message = `namespace ${namespace} is also that of ${formatEnvironment(rival)} (${fileOf(rival)}): rename one team or product`;
    return [findingIn(owner.document, { reason: 'NamespaceConflict', path, message })];
  };
  const twinned = (entry: Sourced<CatalogEntry>): LocatedFinding[] => {
    const twin = parties.entriesOf(entry).find(({ namespace }) => namespace !== entry.namespace);
    if (!twin) return [];
    const message = `${fileOf(twin)} is also ${formatEnvironment(entry)}, so a grant could mean either: give one of them another product or stage`;
    return [
      findingIn(entry.document, { reason: 'NamespaceConflict', path: ['metadata', 'labels'], message }),
    ];
  };
  return [
    ...platform.partyFaults,
    ...environments
      .filter(({ isCustomers }) => !isCustomers)
      .flatMap((environment) => contested(environment, namespaceOf(environment, settings), ['spec', 'team'])),
    ...catalog.flatMap((entry) => [
      ...contested(entry, entry.namespace, ['metadata', 'name']),
      ...twinned(entry),
    ]),
    ...checkUniqueNames(catalog.map(({ document }) => document)),
    ...checkUniqueNames(environments.map(({ document }) => document)),
    ...checkUniqueNames(ceilings.map(({ document }) => document)),
    ...ceilings.flatMap(({ document }) =>
      warnAboutEmptyLists(document.value).map((found) => findingIn(document, found)),
    ),
  ];
}
