import type { Finding } from '../../api/finding.ts';
import type { Role } from '../../api/grant.ts';
import {
  ENVIRONMENT_KEYS,
  formatEnvironment,
  isName,
  sameEnvironment,
  type EnvironmentId,
  type Service,
} from '../../api/service.ts';
import { withEnvironments, type Settings } from '../../api/settings.ts';
import { nearest, quote } from '../../base/text.ts';
import type { Facts } from '../facts.ts';
import { environmentFile, environmentNames } from '../parties/naming.ts';
import type { Parties } from '../parties/parties.ts';
import { asWritten, type PlacedGrant } from '../parties/party.ts';
import { fileOf, isEntry, type Owner } from '../parties/records.ts';
import { adviseOnApproval, findApproval } from './approvals.ts';

/** A template that leaves out the product or stage shares a namespace on purpose, but never between teams. */
export function owningKeys({ namespace }: Settings): (keyof EnvironmentId)[] {
  return ENVIRONMENT_KEYS.filter((key) => key === 'team' || namespace.includes(`{${key}}`));
}

export function areRivals(left: EnvironmentId, right: EnvironmentId, settings: Settings): boolean {
  return owningKeys(settings).some((key) => left[key] !== right[key]);
}

/** Another's record in a namespace. A namespace has one entry, so any other entry is a rival too. */
export function rivalIn(
  namespace: string,
  named: EnvironmentId,
  parties: Parties,
  settings: Settings,
): Owner | undefined {
  const hasEntry = parties.entriesOf(named).length > 0;
  const id = parties.renamed(named);
  return parties
    .ownersOf(namespace)
    .find(
      (other) =>
        areRivals(other, id, settings) || (hasEntry && isEntry(other) && !sameEnvironment(other, id)),
    );
}

export function conflict(role: Role, namespace: string, rival: EnvironmentId, id: EnvironmentId): Finding {
  const message = `namespace ${namespace} belongs to ${formatEnvironment(rival)}, not ${formatEnvironment(id)}: name its owner, or ask the platform team to rename one`;
  return { reason: 'NamespaceConflict', path: ['spec', role], message };
}

/** The first thing that keeps a service from being a party. */
export function checkParty(grant: PlacedGrant, role: Role, facts: Facts): Finding | undefined {
  const { parties, settings } = facts;
  if (!parties.hasRecords) return undefined;
  const service = asWritten(grant[role]);
  const [entry, twin] = parties.entriesOf(service);
  if (entry && twin) {
    const message = `the catalog puts ${formatEnvironment(service)} in both ${entry.namespace} and ${twin.namespace}: ask the platform team to give one entry another product or stage`;
    return { reason: 'NamespaceConflict', path: ['spec', role], message };
  }

  const notFound = (message: string): Finding => ({
    reason: 'EnvironmentNotFound',
    path: ['spec', role],
    message,
  });
  const namespace = parties.namespaceOf(service);
  if (namespace === undefined) return notFound(explainNoRecord(service, parties, settings));
  const rival = rivalIn(namespace, service, parties, settings);
  if (rival) return conflict(role, namespace, rival, service);
  const fault = entry ? undefined : explainEnvironment(service, parties, settings);
  if (fault !== undefined) return notFound(fault);

  return (
    checkTier(grant, role, parties.ownersOf(namespace), facts) ??
    (parties.environmentOf(parties.renamed(service)) ? undefined : checkService(service, role, parties))
  );
}

function explainNoRecord(id: EnvironmentId, parties: Parties, { environments }: Settings): string {
  const unreadable = parties.unreadableFor(id);
  if (unreadable)
    return `${formatEnvironment(id)} cannot be placed, because ${unreadable.name} cannot be read or is being deleted: ask the platform team to mend it`;
  return `${formatEnvironment(id)} has no catalog entry${environments ? ' or environment' : ''}: correct the team, product or stage, or ask the platform team to add its namespace with servicegrant catalog`;
}

function explainEnvironment(id: EnvironmentId, parties: Parties, settings: Settings): string | undefined {
  const own = parties.environmentOf(id);
  const names = environmentNames(id, settings.environments ?? withEnvironments(settings).environments);
  if (!own)
    return `${formatEnvironment(id)} has no readable environment of its own named ${names.join(' or ')}: correct the team, product or stage, or add or mend ${environmentFile(id)}`;
  if (own.name === undefined || names.includes(own.name)) return undefined;
  return `the environment of ${formatEnvironment(id)} is named ${quote(own.name)}, but the function looks for ${names.join(' or ')}: rename it, or set environments.name in the settings`;
}

export function isRegulated(tier: string, { regulatedTiers }: Pick<Settings, 'regulatedTiers'>): boolean {
  return regulatedTiers.some((listed) => listed.toLowerCase() === tier.trim().toLowerCase());
}

export function checkTier(
  grant: PlacedGrant,
  role: Role,
  owners: readonly Owner[],
  { settings, now }: Pick<Facts, 'settings' | 'now'>,
): Finding | undefined {
  const regulated = owners.find((owner) =>
    isRegulated(owner.tier, isEntry(owner) ? settings : (settings.environments ?? settings)),
  );
  if (!regulated || findApproval(grant, role)) return undefined;
  const advice = !owners.some(isEntry)
    ? 'only a catalog entry can hold one, so ask the platform team to add that first'
    : grant[role].namespace === undefined
      ? `correct the service, or ask the platform team to add it to ${fileOf(regulated)}`
      : adviseOnApproval(grant, role, now);
  const message = `${formatEnvironment(regulated)} has the regulated tier ${quote(regulated.tier)}, where a grant needs an approval: ${advice}`;
  return { reason: 'RegulatedTier', path: ['spec', role], message };
}

const MAX_LISTED = 12;

/** A service that neither the party's entry nor its environment lists. */
export function checkService(service: Service, role: Role, parties: Parties): Finding | undefined {
  const [entry] = parties.entriesOf(service);
  const environment = parties.environmentOf(parties.renamed(service));
  const owner = environment ?? entry;
  if (!owner || entry?.forms.has(service.service) || environment?.services.includes(service.service))
    return undefined;
  const known = parties.servicesOf(service).filter(isName);
  const meant = nearest(service.service, known);
  const choice =
    known.length > 0 && known.length <= MAX_LISTED ? `write one of ${known.join(', ')}` : 'correct it';
  const fix =
    meant === undefined
      ? `${choice}, or add it to spec.services in ${fileOf(owner)}`
      : `did you mean ${meant}?`;
  const message = `${formatEnvironment(service)} has no service ${service.service}: ${fix}`;
  return { reason: 'UnknownService', path: ['spec', role, 'service'], message };
}
