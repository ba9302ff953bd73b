import { findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import type { Reason } from '../../api/reasons.ts';
import { groupBy } from '../../base/collections.ts';
import { documentsOf } from '../../base/source.ts';
import { count, listFew } from '../../base/text.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Owner } from '../../grant/parties/records.ts';
import { checkCeiling } from '../../grant/rules/ceilings.ts';
import { acceptedNames, type Workspace } from '../workspace.ts';
import type { Change } from './change.ts';

/** The platform and the caller's team revoke by these, on purpose. */
const REVOKING: readonly Reason[] = ['RegulatedTier', 'NotApproved', 'DependencyNotDeclared'];

/** One finding for each thing in a change that takes the policies of grants that it does not edit. They are its `about`. */
export function findWithdrawals(head: Workspace, base: Workspace, change: Change): LocatedFinding[] {
  const live = acceptedNames(base);
  const withdrawn = head.entries.flatMap((entry) => {
    const { name, document, refusal } = entry;
    if (!refusal || !live.has(name) || change.touchesDocument(document)) return [];
    return { entry, refusal, ...causeOf(entry, refusal, head, base, change) };
  });
  return [...groupBy(withdrawn, ({ cause }) => cause)].map(([cause, all]) => {
    const [{ refusal }] = all;
    const isIntended = all.every((each) => each.isIntended);
    const names = listFew(all.map(({ entry }) => entry.name));
    const fix = isIntended ? 'tell their teams' : 'restore what they rely on, or delete them too';
    const message = `this change withdraws ${count(all.length, 'grant')} that it does not edit (${names}): ${fix}\n${refusal.reason}: ${refusal.message}`;
    return {
      ...findingIn(cause, { reason: 'Withdraws', path: [], message }),
      about: all.map(({ entry }) => entry.document),
      isIntended,
    };
  });
}

/** The ceiling, entry, environment or settings to blame. One that the change deletes is the base's. */
function causeOf(entry: GrantEntry, refusal: Finding, head: Workspace, base: Workspace, change: Change) {
  const { grant, document } = entry;
  const ceiling = head.platform.ceilings.find(
    (each) =>
      grant && checkCeiling(grant, each, head.facts.now).some(({ reason }) => reason === refusal.reason),
  );
  // Under a ceiling that stays as it is, the cause is the approval that went.
  if (ceiling && (refusal.reason !== 'NotApproved' || change.touchesDocument(ceiling.document)))
    return { cause: ceiling.document, isIntended: true };
  const party = entry[refusal.path[1] === 'target' ? 'target' : 'subject'];
  const [now = [], before = []] = [head, base].map(({ facts: { parties } }): readonly Owner[] =>
    party ? parties.ownersOf(parties.namespaceOf(party) ?? base.facts.parties.namespaceOf(party) ?? '') : [],
  );
  const edited = now.find((owner) => owner.document && change.touchesDocument(owner.document));
  const settings = documentsOf(head.repository.settings).find(change.touchesDocument);
  const deleted = before.find(
    ({ document: old }) => !now.some((owner) => owner.document?.file === old?.file),
  );
  return {
    cause: edited?.document ?? settings ?? deleted?.document ?? before[0]?.document ?? document,
    isIntended: REVOKING.includes(refusal.reason),
  };
}
