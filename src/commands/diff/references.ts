import { formatReferent, type ReferenceKind, type Referent } from '../../api/references.ts';
import { isAccepted } from '../../grant/entry.ts';
import type { Party } from '../../grant/parties/party.ts';
import { expiryOf, ownersKey, withCauses, type Diff, type DiffSide, type Terms } from './changes.ts';

/** Objects of one kind in the subject's namespace may refer to one thing in the target's. */
export interface Reference extends Terms {
  readonly subject: Party;
  readonly target: Party;
  /** Of the ReferenceGrant that says so. */
  readonly apiVersion: string;
  readonly from: ReferenceKind;
  readonly to: Referent;
}

export function diffReferences(base: DiffSide, head: DiffSide): Diff<Reference> {
  const [old, fresh] = [referencesOf(base), referencesOf(head)];
  const changed = [...fresh].flatMap(([key, after]) => {
    const before = old.get(key);
    if (!before || (expiryOf(before) === expiryOf(after) && ownersKey(before) === ownersKey(after)))
      return [];
    return { ...after, before, after };
  });
  return withCauses<Reference>(
    { gained: referencesOnlyIn(fresh, old), lost: referencesOnlyIn(old, fresh), changed },
    base,
    head,
  );
}

/** A ReferenceGrant knows namespaces and no pods, so grants of different services can give the same one. */
function referencesOf({ entries, facts }: DiffSide): Map<string, Reference> {
  const apiVersion = facts.settings.references?.apiVersion ?? '';
  const longest = new Map<string, Reference>();
  for (const entry of entries.filter(isAccepted)) {
    const { subject, target, references } = entry.grant;
    if (!references) continue;
    const place = `${apiVersion} ${subject.namespace} ${target.namespace}`;
    for (const from of references.from) {
      for (const to of references.to) {
        const key = `${place} ${formatReferent(from)} ${formatReferent(to)}`;
        const known = longest.get(key);
        if (!known || expiryOf({ entry }) > expiryOf(known))
          longest.set(key, { subject, target, apiVersion, from, to, entry });
      }
    }
  }
  return longest;
}

function referencesOnlyIn(
  side: ReadonlyMap<string, Reference>,
  other: ReadonlyMap<string, Reference>,
): Reference[] {
  return [...side].flatMap(([key, reference]) => (other.has(key) ? [] : reference));
}
