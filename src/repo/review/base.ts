import type { Finding } from '../../api/finding.ts';
import { ROLES, type Grant, type Role } from '../../api/grant.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { checkCeiling } from '../../grant/rules/ceilings.ts';
import { checkTier, conflict, rivalIn } from '../../grant/rules/ownership.ts';
import type { Platform } from '../platform.ts';

/** The base's ceilings, owners and tiers, so that a change cannot both loosen a limit and rely on that. */
export function checkAgainstBase(grant: Grant, head: Parties, before: Platform, now: number): Finding[] {
  const { parties, settings, ceilings } = before;
  const place = (role: Role) => {
    const party = head.locate(grant[role]);
    const isNew = parties.namespaceOf(grant[role]) === undefined;
    if (!party || isNew) return party ?? grant[role];
    return { ...party, allStages: parties.entriesOf(party)[0]?.allStages ?? false };
  };
  const onParty = (role: Role): Finding | undefined => {
    const id = grant[role];
    const namespace = head.namespaceOf(id);
    const rival = namespace === undefined ? undefined : rivalIn(namespace, id, parties, settings);
    if (rival && namespace) return conflict(role, namespace, rival, id);
    const namespaces = [namespace, parties.namespaceOf(id)].filter((each) => each !== undefined);
    return checkTier(
      role,
      namespaces.flatMap((each) => parties.ownersOf(each)),
      settings,
    );
  };
  const placed = { ...grant, target: place('target'), subject: place('subject') };
  return [
    ...ROLES.flatMap((role) => onParty(role) ?? []),
    ...ceilings.flatMap((ceiling) => checkCeiling(placed, ceiling, now)),
  ].map((finding) => ({
    ...finding,
    message: `${finding.message} (as on the base branch: a change to that must merge first)`,
  }));
}
