import type { CatalogEntry } from '../../api/catalog.ts';
import { findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import { formatEnvironment, type EnvironmentId } from '../../api/service.ts';
import type { Sourced } from '../../base/source.ts';
import { recordAt, type FieldPath } from '../../base/value.ts';
import { namespaceOf } from '../../grant/parties/naming.ts';
import { fileOf, type Owner } from '../../grant/parties/records.ts';
import { areRivals } from '../../grant/rules/ownership.ts';
import { releaseOf, TOPOLOGY_LABELS } from '../../network/cilium.ts';
import type { Platform } from '../../repo/platform.ts';
import { checkUniqueNames } from '../../repo/review/placement.ts';

/** What is wrong with the platform's own files, short of making them unreadable. */
export function checkPlatform(platform: Platform): LocatedFinding[] {
  const { ceilings, catalog, environments, parties, settings } = platform;
  const checkSharedNamespace = (
    owner: Sourced<EnvironmentId>,
    namespace: string,
    path: FieldPath,
  ): LocatedFinding[] => {
    const rival = parties.ownersOf(namespace).find((other) => areRivals(other, owner, settings));
    if (!rival) return [];
    const message = `namespace ${namespace} is also that of ${formatEnvironment(rival)} (${fileOf(rival)}): rename one team or product`;
    return [findingIn(owner.document, { reason: 'NamespaceConflict', path, message })];
  };
  const checkDuplicateOwner = (entry: Sourced<CatalogEntry>): LocatedFinding[] => {
    const twin = parties.entriesOf(entry).find(({ namespace }) => namespace !== entry.namespace);
    if (!twin) return [];
    const message = `${fileOf(twin)} is also ${formatEnvironment(entry)}, so a grant could mean either: give one of them another product or stage`;
    return [
      findingIn(entry.document, { reason: 'NamespaceConflict', path: ['metadata', 'labels'], message }),
    ];
  };
  const checkFormerName = ({ former, namespace, document }: Sourced<CatalogEntry>): LocatedFinding[] => {
    if (!former) return [];
    const others = [...parties.entriesOf(former), ...parties.entriesThatWere(former)];
    const holder: Owner | undefined =
      parties.environmentOf(former) ?? others.find((each) => each.namespace !== namespace);
    if (!holder) return [];
    const message = `${fileOf(holder)} has the former name ${formatEnvironment(former)} too, so a grant could mean either: finish the move before the name is used again`;
    const finding = findingIn(document, {
      reason: 'NamespaceConflict',
      path: ['metadata', 'labels'],
      message,
    });
    return [{ ...finding, about: [document, ...(holder.document ? [holder.document] : [])] }];
  };
  return [
    ...platform.partyFaults,
    ...environments
      .filter(({ isCustomers }) => !isCustomers)
      .flatMap((environment) =>
        checkSharedNamespace(environment, namespaceOf(environment, settings), ['spec', 'team']),
      ),
    ...catalog.flatMap((entry) => [
      ...checkSharedNamespace(entry, entry.namespace, ['metadata', 'name']),
      ...checkDuplicateOwner(entry),
      ...checkFormerName(entry),
      ...warnAboutDroppedLabels(entry),
    ]),
    ...[catalog, environments, ceilings].flatMap((all) =>
      checkUniqueNames(all.map(({ document }) => document)),
    ),
    ...ceilings.flatMap(({ document }) =>
      warnAboutEmptyLists(document.value).map((found) => findingIn(document, found)),
    ),
  ];
}

function warnAboutDroppedLabels({ forms, document }: Sourced<CatalogEntry>): LocatedFinding[] {
  const message = `Cilium ${releaseOf('noTopologyLabels')} and later drop this label, and this service then has no pods: select by another`;
  return [...forms].flatMap(([service, { podLabels = {} }]) =>
    Object.keys(podLabels)
      .filter((key) => key.startsWith(TOPOLOGY_LABELS))
      .map((key) =>
        findingIn(document, {
          reason: 'NoSuchPods',
          path: ['spec', 'services', service, 'podLabels', key],
          message,
        }),
      ),
  );
}

function warnAboutEmptyLists(ceiling: unknown): Finding[] {
  const message = 'an empty list restricts nothing, and does not mean "none": fill it or remove it';
  const emptyListsAt = (...path: FieldPath): Finding[] =>
    Object.entries(recordAt(ceiling, ...path))
      .filter(([, value]) => Array.isArray(value) && value.length === 0)
      .map(([key]) => ({ reason: 'EmptyList', path: [...path, key], message }));
  return [...emptyListsAt('spec', 'appliesTo'), ...emptyListsAt('spec')];
}
