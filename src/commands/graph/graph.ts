import type { Role } from '../../api/grant.ts';
import { formatService, type Service } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { hasParties, inAuditOrder, isAccepted, type GrantEntry } from '../../grant/entry.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';

/** Past this many grants, one connected drawing is a tangle. */
const MAX_CONNECTED = 15;

export interface Node {
  readonly id: string;
  readonly service: Service;
  /** False for a caller that is repeated in another team's box. */
  readonly isAtHome: boolean;
}

export interface Edge {
  readonly id: string;
  readonly from: string;
  readonly to: string;
  readonly record: GrantEntry;
  readonly status: 'accepted' | 'expiring' | 'refused';
}

export interface Team {
  readonly name: string;
  readonly nodes: readonly Node[];
  /** The edges with both ends among its nodes. */
  readonly inner: readonly Edge[];
}

export interface Graph {
  readonly teams: readonly Team[];
  readonly edges: readonly Edge[];
  /** Each team's box holds its callees and a copy of each one's callers, so that no edges cross. */
  readonly isSplit: boolean;
}

export function graphOf(records: readonly GrantEntry[], now: number): Graph {
  const drawn = inAuditOrder(records.filter(hasParties));
  const isSplit = drawn.length > MAX_CONNECTED;
  const nodes = new Map<string, Node & { team: string }>();
  const place = (record: Record<Role, Service>, role: Role): string => {
    const service = record[role];
    const key = isSplit
      ? `${formatService(record.target)} ${role} ${formatService(service)}`
      : formatService(service);
    const node = nodes.get(key) ?? {
      id: `n${nodes.size}`,
      service,
      team: isSplit ? record.target.team : service.team,
      isAtHome: !isSplit || role === 'target',
    };
    nodes.set(key, node);
    return node.id;
  };
  const edges = drawn.map((record, index) => ({
    id: `grant${index}`,
    from: place(record, 'subject'),
    to: place(record, 'target'),
    record,
    status: statusOf(record, now),
  }));
  const inner = groupBy(edges, ({ record: { subject, target } }) =>
    isSplit || subject.team === target.team ? target.team : undefined,
  );
  const teams = [...groupBy(nodes.values(), ({ team }) => team)].map(([name, inTeam]) => ({
    name,
    nodes: inTeam,
    inner: inner.get(name) ?? [],
  }));
  return { teams, edges, isSplit };
}

function statusOf(record: GrantEntry, now: number): Edge['status'] {
  if (!isAccepted(record)) return 'refused';
  return expiresSoon(record.grant.expiresAt, now) ? 'expiring' : 'accepted';
}
