import type { Approval } from '../../api/approval.ts';
import { hasNetwork, type Grant, type Role } from '../../api/grant.ts';
import { formatService, type Service } from '../../api/service.ts';
import { formatInstant, formatShortInstant } from '../../base/schema/instant.ts';
import { escapeUnit, printable } from '../../base/text.ts';
import { isOutside, isWholeNamespace, type Party } from '../../grant/parties/party.ts';
import { formatScope, scopesOf } from '../../network/scopes.ts';

export function formatExpiry(expiresAt: number | undefined): string {
  return expiresAt === undefined ? 'never' : formatShortInstant(expiresAt);
}

export function describeExpiry(expiresAt: number | undefined): string {
  return expiresAt === undefined ? 'no expiry' : `until ${formatExpiry(expiresAt)}`;
}

export function instantOrNull(instant: number | undefined): string | null {
  return instant === undefined ? null : formatInstant(instant);
}

export function formatPair({ subject, target }: Record<Role, Service>): string {
  return `${formatService(subject)} -> ${formatService(target)}`;
}

/** JSON that is safe on a terminal too, and reads back unchanged. */
export function toJson(value: unknown): string {
  const text = JSON.stringify(value, null, 2).replace(/[^\n -~]/gu, (character) =>
    printable(character) === character ? character : character.split('').map(escapeUnit).join(''),
  );
  return `${text}\n`;
}

/** One line for each object that may be referred to, with the kinds that may refer. */
export function referenceLines({ references }: Pick<Grant, 'references'>): string[] {
  const from = references?.from.map(({ kind }) => kind).join(', ');
  return (references?.to ?? []).map(
    ({ kind, name }) =>
      `${from ?? ''} may refer to ${name === undefined ? `any ${kind}` : `${kind}/${name}`}`,
  );
}

/** The requests that a grant allows on its ports. None where it has only references. */
export function routeLines(grant: Grant): string[] {
  return hasNetwork(grant) ? scopesOf(grant).map(formatScope) : [];
}

/** What a party is, unless that is some pods of this cluster, or its Gateway. */
export function describeUnusual(party: Party): string | undefined {
  const { entity, hosts, cidrs, isRemote, cluster, namespace } = party;
  if (isOutside(party)) return entity ? `the ${entity}` : (hosts ?? cidrs)?.join(' ');
  const pods = isWholeNamespace(party) ? `every pod in ${namespace}` : undefined;
  return isRemote ? `${pods ?? 'pods'} of cluster ${cluster}` : pods;
}

export function describeApproval({ namespace, until, because }: Approval): string {
  return `until ${formatExpiry(until)}, in the entry ${namespace}: ${because}`;
}

export function approvalJson({ namespace, subject, target, ports, protocol, until, because }: Approval) {
  return { entry: namespace, subject, target, ports, protocol, until: formatInstant(until), because };
}
