import type { Environment } from '../api/environment.ts';
import type { Finding } from '../api/finding.ts';
import { dependencyLine } from '../api/grant-text.ts';
import type { Grant, Role } from '../api/grant.ts';
import {
  ENVIRONMENT_KEYS,
  formatEnvironment,
  formatService,
  sameService,
  type EnvironmentId,
} from '../api/service.ts';
import type { EnvironmentSettings, Settings } from '../api/settings.ts';
import { quote } from '../document/text.ts';
import { environmentFile, environmentNames } from '../parties/naming.ts';
import { Parties } from '../parties/parties.ts';
import type { Party } from '../parties/party.ts';

/** A template that leaves out the product or stage shares a namespace on purpose, but never between teams. */
export function owningKeys({ namespace }: Settings): (keyof EnvironmentId)[] {
  return ENVIRONMENT_KEYS.filter((key) => key === 'team' || namespace.includes(`{${key}}`));
}

export function areRivals(left: EnvironmentId, right: EnvironmentId, settings: Settings): boolean {
  return owningKeys(settings).some((key) => left[key] !== right[key]);
}

export function checkOwnership(
  party: Party,
  role: Role,
  parties: Parties,
  settings: Settings & { environments: EnvironmentSettings },
): Finding[] {
  const path = ['spec', role];
  const rival = parties.ownersOf(party.namespace).find((other) => areRivals(other, party, settings));
  if (rival) {
    const message = `namespace ${party.namespace} belongs to ${formatEnvironment(rival)}, not ${formatEnvironment(party)}: name its owner, or ask the platform team to rename one`;
    return [{ reason: 'NamespaceConflict', path, message }];
  }

  const own = parties.environmentOf(party);
  const names = environmentNames(party, settings.environments);
  if (own && (own.name === undefined || names.includes(own.name))) return [];
  const message =
    own?.name === undefined
      ? `${formatEnvironment(party)} has no readable environment of its own named ${names.join(' or ')}: correct the team, product or stage, or add or mend ${environmentFile(party)}`
      : `the environment of ${formatEnvironment(party)} is named ${quote(own.name)}, but the function looks for ${names.join(' or ')}: rename it, or set environments.name in the settings`;
  return [{ reason: 'EnvironmentNotFound', path, message }];
}

export function isRegulated(tier: string, { regulatedTiers }: EnvironmentSettings): boolean {
  return regulatedTiers.some((listed) => listed.toLowerCase() === tier.trim().toLowerCase());
}

export function checkTier(
  role: Role,
  owners: readonly Environment[],
  settings: EnvironmentSettings,
): Finding[] {
  const regulated = owners.find(({ tier }) => isRegulated(tier, settings));
  if (!regulated) return [];
  const message = `${formatEnvironment(regulated)} has the regulated tier ${quote(regulated.tier)}, which no grant may touch: ask the platform team for another way`;
  return [{ reason: 'RegulatedTier', path: ['spec', role], message }];
}

export function checkConsent({ subject, target }: Grant, parties: Parties): Finding[] {
  const consumer = parties.environmentOf(subject);
  if (!consumer || consumer.dependencies.some((dependency) => sameService(dependency, target))) return [];
  const message = `team ${subject.team} has not declared that it calls ${formatService(target)}: in ${environmentFile(subject)}, add to spec.dependencies: ${dependencyLine(target)}`;
  return [{ reason: 'DependencyNotDeclared', path: ['spec', 'subject'], message }];
}
