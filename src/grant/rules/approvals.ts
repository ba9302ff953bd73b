import type { Approval } from '../../api/approval.ts';
import { catalogFile } from '../../api/catalog.ts';
import { formatPorts, ROLES, type Pair, type Role } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { DAY, formatShortInstant } from '../../base/schema/instant.ts';
import { formatPath } from '../../base/value.ts';
import { isNamed, type PlacedGrant, type PlacedService } from '../parties/party.ts';

/** A party that is left out could be any. */
function isAbout(approval: Partial<Record<Role, string>>, pair: Pair<PlacedService>): boolean {
  return ROLES.every((role) => approval[role] === undefined || isNamed(pair[role], approval[role]));
}

/** Those in one party's entry that are about these two services, the longest first. */
export function approvalsOf(pair: Pair<PlacedService>, role: Role): Approval[] {
  const { valid = [] } = pair[role].approvals ?? {};
  return valid.filter((each) => isAbout(each, pair)).sort((left, right) => right.until - left.until);
}

function hasPorts({ ports, protocol }: Approval, grant: PlacedGrant): boolean {
  return protocol === grant.protocol && grant.ports.every((port) => ports.includes(port));
}

/** The approval in one party's entry that covers a grant whole. Approvals do not add up. */
export function findApproval(grant: PlacedGrant, role: Role): Approval | undefined {
  if (grant.references) return undefined;
  return approvalsOf(grant, role).find(
    (approval) => hasPorts(approval, grant) && (grant.expiresAt ?? Infinity) <= approval.until,
  );
}

/** Those of both entries. */
export function findApprovals(grant: PlacedGrant): Approval[] {
  return unique(ROLES.flatMap((role) => findApproval(grant, role) ?? []));
}

/** Why `findApproval` finds none, and what to ask for. It names no time that moves with the clock. */
export function adviseOnApproval(grant: PlacedGrant, role: Role, now: number): string {
  if (grant.references) return 'no approval covers references, so remove them';
  const { namespace = '', approvals } = grant[role];
  const file = catalogFile(namespace);
  const ask = `ask the platform team to add this under spec.approvals in ${file}: ${approvalLine(grant)}`;
  const own = approvalsOf(grant, role);
  const nearest = own.find((approval) => hasPorts(approval, grant)) ?? own[0];
  if (!nearest) {
    const fault = approvals?.malformed.find((each) => isAbout(each, grant))?.fault;
    const first = grant.expiresAt === undefined ? 'write an expiresAt, and ' : '';
    return `${fault === undefined ? '' : `in ${file}, ${fault}. Otherwise `}${first}${ask}`;
  }
  const field = (key: string): string => `${formatPath([...nearest.path, key])} in ${file}`;
  const until = formatShortInstant(nearest.until);
  if (hasPorts(nearest, grant)) {
    const extend = `ask the platform team for this in its place: ${approvalLine(grant)}`;
    return nearest.until <= now
      ? `${field('until')} lapsed at ${until}, so ${extend}`
      : `${field('until')} is ${until}, so let the grant expire by then, or ${extend}`;
  }
  const key = nearest.protocol === grant.protocol ? 'ports' : 'protocol';
  return `${field(key)} covers only ${formatPorts(nearest)}, so keep to that, or ${ask}`;
}

/** It ends on a whole day. Its reason is left empty, which the schema refuses. */
function approvalLine({ subject, target, ports, protocol, expiresAt }: PlacedGrant): string {
  const fields = [
    `subject: ${formatService(subject)}`,
    `target: ${formatService(target)}`,
    `ports: [${unique(ports).join(', ')}]`,
    ...(protocol === 'UDP' ? ['protocol: UDP'] : []),
    `until: ${expiresAt === undefined ? 'DATE' : formatShortInstant(Math.ceil(expiresAt / DAY) * DAY)}`,
    `because: ''`,
  ];
  return `- { ${fields.join(', ')} }`;
}
