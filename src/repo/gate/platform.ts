import type { Approval } from '../../api/approval.ts';
import type { CatalogEntry } from '../../api/catalog.ts';
import { asWarning, findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import { ROLES } from '../../api/grant.ts';
import { formatEnvironment, parseService, type EnvironmentId } from '../../api/service.ts';
import { invalid } from '../../base/schema/validate.ts';
import type { Sourced, SourceDocument } from '../../base/source.ts';
import { recordAt, type FieldPath } from '../../base/value.ts';
import { namespaceOf } from '../../grant/parties/naming.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { fileOf, type Owner } from '../../grant/parties/records.ts';
import { isExpired } from '../../grant/rules/expiry.ts';
import { areRivals } from '../../grant/rules/ownership.ts';
import { releaseOf, TOPOLOGY_LABELS } from '../../network/cilium.ts';
import type { Platform } from '../platform.ts';
import { checkUniqueNames } from '../review/placement.ts';

const LABELS_PATH = ['metadata', 'labels'];

/** What is wrong with the platform's own files, short of making them unreadable. */
export function checkPlatform(platform: Platform, now: number): LocatedFinding[] {
  const { ceilings, catalog, environments, parties, settings } = platform;
  const conflictIn = (document: SourceDocument, path: FieldPath, message: string): LocatedFinding =>
    findingIn(document, { reason: 'NamespaceConflict', path, message });
  const checkSharedNamespace = (owner: Sourced<EnvironmentId>, namespace: string, path: FieldPath) => {
    const rival = parties.ownersOf(namespace).find((other) => areRivals(other, owner, settings));
    if (!rival) return [];
    const message = `namespace ${namespace} is also that of ${formatEnvironment(rival)} (${fileOf(rival)}): rename one team or product`;
    return [conflictIn(owner.document, path, message)];
  };
  const checkDuplicateOwner = (entry: Sourced<CatalogEntry>): LocatedFinding[] => {
    const twin = parties.entriesOf(entry).find(({ namespace }) => namespace !== entry.namespace);
    if (!twin) return [];
    const message = `${fileOf(twin)} is also ${formatEnvironment(entry)}, so a grant could mean either: give one of them another product or stage`;
    return [conflictIn(entry.document, LABELS_PATH, message)];
  };
  const checkFormerName = ({ former, namespace, document }: Sourced<CatalogEntry>): LocatedFinding[] => {
    if (!former) return [];
    const others = [...parties.entriesOf(former), ...parties.entriesByFormerName(former)];
    const holder: Owner | undefined =
      parties.environmentOf(former) ?? others.find((each) => each.namespace !== namespace);
    if (!holder) return [];
    const message = `${fileOf(holder)} has the former name ${formatEnvironment(former)} too, so a grant could mean either: finish the move before the name is used again`;
    const finding = conflictIn(document, LABELS_PATH, message);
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
      ...warnAboutIdleApprovals(entry, parties, now),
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

/** In approvals and former labels. One that the base has too must not hold up the removal of another approval. */
export function findEntryFaults({ catalog }: Platform, before?: Platform): LocatedFinding[] {
  const keyOf = (namespace: string, { path, message }: Finding): string =>
    `${namespace} ${path.at(-1)} ${message}`;
  const known = new Set(
    before?.catalog.flatMap(({ namespace, faults }) => faults.map((each) => keyOf(namespace, each))),
  );
  return catalog.flatMap(({ namespace, faults, document }) =>
    faults.map((fault) => ({ ...findingIn(document, fault), inherited: known.has(keyOf(namespace, fault)) })),
  );
}

/** They never fail, since the same change may be taking another approval away. */
function warnAboutIdleApprovals(
  entry: Sourced<CatalogEntry>,
  parties: Parties,
  now: number,
): LocatedFinding[] {
  const faultOf = (approval: Approval): Finding | undefined => {
    const { path, until } = approval;
    const located = ROLES.map((role) => {
      const service = parseService(approval[role]);
      return service && parties.locate(service);
    });
    const unknown = ROLES[located.indexOf(undefined)];
    if (isExpired(until, now))
      return {
        reason: 'Expired',
        path: [...path, 'until'],
        message: 'this approval has lapsed: renew it, or remove it',
      };
    if (unknown) {
      const message = `the catalog has no ${approval[unknown]}, so this approves nothing yet: correct the name or remove the approval, unless a move is about to give that name`;
      return { reason: 'UnknownService', path: [...path, unknown], message };
    }
    return located.some((party) => party?.namespace === entry.namespace)
      ? undefined
      : invalid(
          path,
          "neither party is in this namespace, so this approves nothing: move it to a party's entry",
        );
  };
  return (entry.approvals?.valid ?? [])
    .flatMap((approval) => faultOf(approval) ?? [])
    .map((fault) => ({ ...asWarning(findingIn(entry.document, fault)), isIntended: true }));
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
