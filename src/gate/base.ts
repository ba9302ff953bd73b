import type { Finding } from '../api/finding.ts';
import { ROLES, type Grant } from '../api/grant.ts';
import { DEFAULT_SETTINGS, withEnvironments } from '../api/settings.ts';
import { Parties } from '../parties/parties.ts';
import type { Repository } from '../repository/files.ts';
import { readPlatform, readSettingsFiles, type Platform } from '../repository/platform.ts';
import { checkCeiling } from '../rules/ceilings.ts';
import { checkTier } from '../rules/environments.ts';

/** Both sides of a pull request, under the base's settings. The head's stand in where those are unusable. */
export function readBothSides(base: Repository, head: Repository): { before: Platform; after: Platform } {
  const { settings: baseSettings, faults } = readSettingsFiles(base.settings);
  const binding = baseSettings ?? readSettingsFiles(head.settings).settings ?? DEFAULT_SETTINGS;
  // A base with no settings file ran on the defaults, so the default regulated tiers bind the change that adds one.
  const before = readPlatform(base, faults.length > 0 ? binding : undefined);
  // Deleting every environment must not switch their checks off.
  const after = readPlatform(head, before.settings.environments ? withEnvironments(binding) : binding);
  return { before, after };
}

/** The base's ceilings and tiers, so that a change cannot loosen one and use the room at once. */
export function checkAgainstBase(written: Grant, head: Parties, before: Platform, now: number): Finding[] {
  const {
    parties,
    settings: { environments },
  } = before;
  const grant = { ...written, target: head.locate(written.target), subject: head.locate(written.subject) };
  const tiers = ROLES.flatMap((role) => {
    const namespaces = [grant[role].namespace, parties.namespaceOf(grant[role])];
    const owners = namespaces.flatMap((namespace) => parties.ownersOf(namespace));
    return environments ? checkTier(role, owners, environments) : [];
  });
  return [...tiers, ...before.ceilings.flatMap((ceiling) => checkCeiling(grant, ceiling, now))].map(
    (finding) => ({
      ...finding,
      message: `${finding.message} (as on the base branch: a change to that must merge first)`,
    }),
  );
}
