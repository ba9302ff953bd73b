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
  readonly entry: GrantEntry;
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

export function graphOf(entries: readonly GrantEntry[], now: number): Graph {
  const drawn = inAuditOrder(entries.filter(hasParties));
  const isSplit = drawn.length > MAX_CONNECTED;
  const nodes = new Map<string, Node & { team: string }>();
  const place = (entry: Record<Role, Service>, role: Role): string => {
    const service = entry[role];
    const key = isSplit
      ? `${formatService(entry.target)} ${role} ${formatService(service)}`
      : formatService(service);
    const node = nodes.get(key) ?? {
      id: `n${nodes.size}`,
      service,
      team: isSplit ? entry.target.team : service.team,
      isAtHome: !isSplit || role === 'target',
    };
    nodes.set(key, node);
    return node.id;
  };
  const edges = drawn.map((entry, index) => ({
    id: `grant${index}`,
    from: place(entry, 'subject'),
    to: place(entry, 'target'),
    entry,
    status: statusOf(entry, now),
  }));
  const inner = groupBy(edges, ({ entry: { subject, target } }) =>
    isSplit || subject.team === target.team ? target.team : undefined,
  );
  const teams = [...groupBy(nodes.values(), ({ team }) => team)].map(([name, inTeam]) => ({
    name,
    nodes: inTeam,
    inner: inner.get(name) ?? [],
  }));
  return { teams, edges, isSplit };
}

function statusOf(entry: GrantEntry, now: number): Edge['status'] {
  if (!isAccepted(entry)) return 'refused';
  return expiresSoon(entry.grant.expiresAt, now) ? 'expiring' : 'accepted';
}
