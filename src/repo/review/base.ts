import type { Finding } from '../../api/finding.ts';
import { ROLES, type Grant, type Role } from '../../api/grant.ts';
import { DEFAULT_SETTINGS, withEnvironments } from '../../api/settings.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { checkCeiling } from '../../grant/rules/ceilings.ts';
import { checkTier, conflict, rivalIn } from '../../grant/rules/ownership.ts';
import type { Repository } from '../files/repository.ts';
import { readPlatform, readSettingsFiles, type Platform } from '../platform.ts';

/** Both sides of a pull request, under the base's settings. The head's stand in where those are unusable. */
export function readBothSides(base: Repository, head: Repository): { before: Platform; after: Platform } {
  const { settings: baseSettings, faults } = readSettingsFiles(base.settings);
  const own = readSettingsFiles(head.settings);
  const given = baseSettings ?? own.settings ?? DEFAULT_SETTINGS;
  // A change that turns the catalog on or off is judged by where it would put the parties.
  const binding = own.faults.length > 0 ? given : { ...given, catalog: own.settings?.catalog ?? false };
  // A base with no settings file ran on the defaults, so the default regulated tiers bind the change that adds one.
  const before = readPlatform(base, faults.length > 0 ? given : undefined);
  // Deleting every environment must not switch their checks off.
  const after = readPlatform(head, before.settings.environments ? withEnvironments(binding) : binding);
  return { before, after };
}

/** The base's ceilings, owners and tiers, so that a change cannot loosen one and use the room at once. */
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
