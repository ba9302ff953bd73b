import { formatReferent, type ReferenceKind, type Referent } from '../../api/references.ts';
import { isAccepted, type AcceptedEntry } from '../../grant/entry.ts';
import type { Party } from '../../grant/parties/party.ts';
import {
  byTargetAndSubject,
  catalogDiffers,
  ownersOf,
  withCauses,
  type ChangeCause,
  type DiffSide,
} from './cause.ts';

/** Objects of one kind in the subject's namespace may refer to one thing in the target's. */
export interface Reference {
  readonly subject: Party;
  readonly target: Party;
  /** Of the ReferenceGrant that says so. */
  readonly apiVersion: string;
  readonly from: ReferenceKind;
  readonly to: Referent;
  /** The grant that gives it for longest. */
  readonly entry: AcceptedEntry;
}

export interface ReferenceChange extends Reference {
  readonly before: AcceptedEntry;
  readonly isCatalogChanged: boolean;
}

export interface ReferenceDiff {
  /** The settings of either side allow references. */
  readonly isOn: boolean;
  readonly gained: readonly (Reference & ChangeCause)[];
  readonly lost: readonly (Reference & ChangeCause)[];
  /** With another expiry or owner. */
  readonly changed: readonly ReferenceChange[];
}

export function diffReferences(base: DiffSide, head: DiffSide): ReferenceDiff {
  const [before, after] = [referencesOf(base), referencesOf(head)];
  const changed = [...after].flatMap(([key, reference]) => {
    const old = before.get(key);
    if (!old || (expiryOf(old) === expiryOf(reference) && ownersOf(old) === ownersOf(reference))) return [];
    return { ...reference, before: old.entry, isCatalogChanged: catalogDiffers(reference, base, head) };
  });
  return {
    isOn: [base, head].some(({ facts }) => facts.settings.references !== undefined),
    gained: withCauses(onlyIn(after, before), head, base),
    lost: withCauses(onlyIn(before, after), base, head),
    changed: changed.sort(byTargetAndSubject),
  };
}

/** A ReferenceGrant knows namespaces and no pods, so grants of different services can give the same one. */
function referencesOf({ entries, facts }: DiffSide): Map<string, Reference> {
  const apiVersion = facts.settings.references?.apiVersion ?? '';
  const all = entries.filter(isAccepted).flatMap((entry) => {
    const { subject, target, references } = entry.grant;
    return (references?.from ?? []).flatMap((from) =>
      (references?.to ?? []).map((to) => ({ subject, target, apiVersion, from, to, entry })),
    );
  });
  const longest = new Map<string, Reference>();
  for (const reference of all) {
    const { subject, target, from, to } = reference;
    const key = [
      apiVersion,
      subject.namespace,
      target.namespace,
      formatReferent(from),
      formatReferent(to),
    ].join(' ');
    const known = longest.get(key);
    if (!known || expiryOf(reference) > expiryOf(known)) longest.set(key, reference);
  }
  return longest;
}

function expiryOf({ entry }: Reference): number {
  return entry.grant.expiresAt ?? Infinity;
}

function onlyIn(side: ReadonlyMap<string, Reference>, other: ReadonlyMap<string, Reference>): Reference[] {
  return [...side].flatMap(([key, reference]) => (other.has(key) ? [] : reference)).sort(byTargetAndSubject);
}
