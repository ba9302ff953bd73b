import { isDeepStrictEqual } from 'node:util';
import type { LocatedFinding } from '../../api/finding.ts';
import { ROLES } from '../../api/grant.ts';
import { coordinatesOf, sameService, type Service } from '../../api/service.ts';
import { groupBy, onlyIn } from '../../base/collections.ts';
import { documentsOf, type PolicyFile, type SourceDocument } from '../../base/source.ts';
import { textAt, valueAt, withValue } from '../../base/value.ts';
import { isAccepted, type GrantEntry } from '../../grant/entry.ts';
import { asWritten, selectorKey, type PlacedGrant } from '../../grant/parties/party.ts';
import type { Network } from '../../network/network.ts';
import type { Workloads } from '../../network/workloads/read.ts';
import { filesOf } from '../files/repository.ts';
import { SOURCE_KINDS, type NetworkFiles } from '../network-files.ts';
import { holdsAll } from '../plan/objections.ts';
import { findUnlisted } from '../review/listing.ts';
import { checkDirectory } from '../review/placement.ts';
import type { Workspace } from '../workspace.ts';

/** The base's policies and workloads, and those of the head of which git has no version. */
export type BaseFiles = NetworkFiles & { readonly shared: NetworkFiles };

/** The base branch, with no default deny assumed. */
export interface BaseSide extends Workspace {
  readonly files: BaseFiles;
  readonly workloads: Workloads;
  readonly network: Network;
}

/** What a pull request adds, moves or edits. Comments and layout are not an edit. */
export interface Change {
  /** It also takes in what git has no version of, unless the change only revokes. */
  readonly touchesDocument: (document: SourceDocument) => boolean;
  readonly isEdited: (document: SourceDocument) => boolean;
  readonly touches: (finding: LocatedFinding) => boolean;
  /** A grant that the change only narrows or shortens. */
  readonly narrows: (document: SourceDocument) => boolean;
  /** It deletes, narrows or shortens some grant. */
  readonly revokes: boolean;
  /** A grant that it adds, widens, lengthens or puts in force. Never without a base. */
  readonly widens: (entry: GrantEntry) => boolean;
}

export const EVERYTHING: Change = {
  touchesDocument: () => true,
  isEdited: () => true,
  touches: () => true,
  narrows: () => false,
  revokes: false,
  widens: () => false,
};

export function changeOf(head: Workspace, files: NetworkFiles, base: BaseSide): Change {
  const { shared } = base.files;
  const unversioned = new Set([...shared.policies, ...shared.workloads]);
  const groups: (readonly [readonly PolicyFile[], readonly PolicyFile[]])[] = [
    [filesOf(base.repository), filesOf(head.repository)],
    ...SOURCE_KINDS.map(
      (kind) => [base.files[kind], files[kind].filter((file) => !unversioned.has(file))] as const,
    ),
  ];
  const edited = new Set(touchedByCatalogSwitch(head, base));
  const changedFiles = new Set<string>();
  for (const [old, fresh] of groups) {
    const byPath = new Map(old.map((file) => [file.path, file]));
    for (const file of fresh) {
      const before = byPath.get(file.path);
      if (before?.text !== file.text || !isDeepStrictEqual(before.faults, file.faults))
        changedFiles.add(file.path);
      // A kustomization that no longer lists a policy changes it as an edit would.
      const kept = !before?.doubt && file.doubt ? [] : (before?.documents ?? []);
      for (const document of newDocuments(kept, file.documents)) edited.add(document);
    }
  }

  const inBase = new Map(base.entries.map((entry) => [entry.name, entry]));
  for (const entry of head.entries)
    if (isOnlyRenamed(entry, inBase.get(entry.name))) edited.delete(entry.document);
  const editedGrants = head.entries.filter(({ document }) => edited.has(document));
  const narrowed = new Set(
    editedGrants.flatMap(({ name, grant, document }) => {
      const old = inBase.get(name)?.grant;
      return isWithin(grant, old) && !isWithin(old, grant) ? document : [];
    }),
  );
  const unsynced = new Set(findUnlisted(base).map(({ file }) => file));
  for (const { file } of findUnlisted(head)) unsynced.delete(file);
  const widens = (entry: GrantEntry): boolean => {
    const old = inBase.get(entry.name);
    if (old && unsynced.has(old.document.file)) return true;
    return (
      edited.has(entry.document) &&
      (!isWithin(entry.grant, old?.grant) || (isAccepted(entry) && !!old?.refusal))
    );
  };
  const onlyRevokes =
    edited.size === narrowed.size && (narrowed.size > 0 || head.entries.length < base.entries.length);
  const unsure = onlyRevokes ? [] : [...unversioned];
  const touched = new Set([...edited, ...documentsOf(unsure)]);
  for (const { path } of unsure) changedFiles.add(path);
  return {
    touchesDocument: (document) => touched.has(document),
    isEdited: (document) => edited.has(document),
    touches: ({ about, file }) =>
      about.length > 0 ? about.some((each) => touched.has(each)) : changedFiles.has(file),
    narrows: (document) => narrowed.has(document),
    revokes: narrowed.size + onlyIn(base.entries, head.entries, ({ name }) => name).length > 0,
    widens,
  };
}

/** Marks a finding as inherited, or as a revocation's, which no warning may hold up. */
export function blame(finding: LocatedFinding, change: Change): LocatedFinding {
  const causes = finding.about.filter(change.touchesDocument);
  const isIntended = finding.isIntended ?? (causes.length > 0 && causes.every(change.narrows));
  return { ...finding, inherited: !change.touches(finding), isIntended };
}

/** A move rewrites other teams' grants too, and must not answer for their faults. */
function isOnlyRenamed({ document }: GrantEntry, old: GrantEntry | undefined): boolean {
  const grant = old?.grant;
  if (!grant || !ROLES.some((role) => grant[role].isByFormerName)) return false;
  const renamed = ROLES.reduce((value, role) => {
    const name = coordinatesOf(grant[role]);
    const path = ['spec', role];
    return isDeepStrictEqual(valueAt(document.value, ...path), name) ? withValue(value, path, name) : value;
  }, old.document.value);
  return isDeepStrictEqual(renamed, document.value) && checkDirectory(document).length === 0;
}

/** A party may take its new name, but not go back to its former one. */
function isWithin(inner: PlacedGrant | undefined, outer: PlacedGrant | undefined): boolean {
  if (!inner || !outer) return false;
  return (
    ROLES.every((role) =>
      [outer[role], asWritten(outer[role])].some((name) => sameService(asWritten(inner[role]), name)),
    ) &&
    inner.protocol === outer.protocol &&
    holdsAll(outer, inner) &&
    (inner.expiresAt ?? Infinity) <= (outer.expiresAt ?? Infinity)
  );
}

/** Turning the catalog on or off edits no grant, but it touches every entry and each grant that it moves or cuts. */
function touchedByCatalogSwitch(
  { repository, platform, entries }: Workspace,
  base: Workspace,
): SourceDocument[] {
  if (base.platform.settings.catalog === platform.settings.catalog) return [];
  const isDisplaced = (service: Service): boolean => {
    const [was, is] = [base.platform, platform].map(({ parties }) => parties.locate(service));
    return was !== undefined && (!is || selectorKey(is) !== selectorKey(was));
  };
  const displaced = entries.filter(
    ({ verdict: { grant } }) => grant && ROLES.some((role) => isDisplaced(grant[role])),
  );
  return [...documentsOf(repository.catalog ?? []), ...displaced.map(({ document }) => document)];
}

/** An old document matches only one new one, so a pasted copy counts as added. */
function newDocuments(before: readonly SourceDocument[], after: readonly SourceDocument[]): SourceDocument[] {
  const nameOf = ({ value }: SourceDocument): string | undefined => textAt(value, 'metadata', 'name');
  const unmatched = groupBy(before, nameOf);
  return after.filter((document) => {
    const namesakes: SourceDocument[] = unmatched.get(nameOf(document)) ?? [];
    const index = namesakes.findIndex(({ value }) => isDeepStrictEqual(value, document.value));
    if (index >= 0) namesakes.splice(index, 1);
    return index < 0;
  });
}
