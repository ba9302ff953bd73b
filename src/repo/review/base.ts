import type { Finding } from '../../api/finding.ts';
import { ROLES, type Role } from '../../api/grant.ts';
import type { Facts } from '../../grant/facts.ts';
import { asWritten, type PlacedGrant, type PlacedService } from '../../grant/parties/party.ts';
import { checkCeiling } from '../../grant/rules/ceilings.ts';
import { checkTier, conflict, rivalIn } from '../../grant/rules/ownership.ts';
import type { Platform } from '../platform.ts';

/** The base's ceilings, owners, tiers and approvals, so that a change cannot both loosen a limit and rely on that. */
export function checkAgainstBase(grant: PlacedGrant, head: Facts, before: Platform): Finding[] {
  const { parties, settings, ceilings } = before;
  const { now } = head;
  const place = (role: Role): PlacedService => {
    const id = asWritten(grant[role]);
    const party: PlacedService = head.parties.locate(id) ?? id;
    const [entry] = parties.entriesOf(id);
    const isNew = parties.namespaceOf(id) === undefined;
    return {
      ...party,
      allStages: isNew ? party.allStages : (entry?.allStages ?? false),
      approvals: entry?.approvals,
      // A former name that the change adds must not reach another's approval.
      former: party.isByFormerName ? party.former : entry?.former,
    };
  };
  const placed = { ...grant, target: place('target'), subject: place('subject') };
  const onParty = (role: Role): Finding | undefined => {
    const id = asWritten(grant[role]);
    const namespace = head.parties.namespaceOf(id);
    const rival = namespace === undefined ? undefined : rivalIn(namespace, id, parties, settings);
    if (rival && namespace) return conflict(role, namespace, rival, id);
    const namespaces = [namespace, parties.namespaceOf(id)].filter((each) => each !== undefined);
    const owners = namespaces.flatMap((each) => parties.ownersOf(each));
    return (
      checkTier(placed, role, owners, { settings, now }) ??
      checkTier(placed, role, head.parties.ownersOf(namespace ?? ''), head)
    );
  };
  const byNewCeilings = head.ceilings
    .flatMap((ceiling) => checkCeiling(placed, ceiling, now))
    .filter(({ reason }) => reason === 'NotApproved');
  const byCeilings = ceilings.flatMap((ceiling) => checkCeiling(placed, ceiling, now));
  return [
    ...ROLES.flatMap((role) => onParty(role) ?? []),
    ...byCeilings,
    ...(byCeilings.some(({ reason }) => reason === 'NotApproved') ? [] : byNewCeilings),
  ].map((finding) => ({
    ...finding,
    message: `${finding.message} (as on the base branch: a change to that must merge first)`,
  }));
}
