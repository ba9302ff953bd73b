import { formatPorts, hasNetwork, type Role } from '../../api/grant.ts';
import { formatEnvironment, formatService } from '../../api/service.ts';
import { getOrAdd, groupBy } from '../../base/collections.ts';
import { firstFew, truncate } from '../../base/text.ts';
import { describeUnusual, formatExpiry, referenceLines, routeLines } from '../../cli/output/values.ts';
import { hasParties, inAuditOrder, isAccepted, type GrantEntry } from '../../grant/entry.ts';
import { isPods, type Party } from '../../grant/parties/party.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';

/** Past this many grants, one connected drawing is a tangle. */
const MAX_CONNECTED = 15;
const MAX_LABEL_LINES = 4;
const LONGEST_PLACE = 40;

export const EDGE_COLOURS = { accepted: '#424a53', expiring: '#9a6700', refused: '#cf222e' } as const;

export interface Node {
  readonly id: string;
  readonly team: string;
  readonly label: readonly [name: string, environment: string];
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

interface Team {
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
  const nodes = new Map<string, Node>();
  const nodeId = (entry: Record<Role, Party>, role: Role): string => {
    const service = entry[role];
    const key = isSplit
      ? `${formatService(entry.target)} ${role} ${formatService(service)}`
      : formatService(service);
    const team = isSplit ? entry.target.team : service.team;
    const isAtHome = !isSplit || role === 'target';
    const environment = isAtHome ? `${service.product}/${service.stage}` : formatEnvironment(service);
    const away = !isPods(service) || service.isRemote ? describeUnusual(service) : undefined;
    const label = [
      service.service,
      away ? `${environment}: ${truncate(away, LONGEST_PLACE)}` : environment,
    ] as const;
    return getOrAdd(nodes, key, () => ({ id: `n${nodes.size}`, team, label, isAtHome })).id;
  };
  const edges = drawn.map((entry, index) => ({
    id: `grant${index}`,
    from: nodeId(entry, 'subject'),
    to: nodeId(entry, 'target'),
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

/** The status is in words too, for whoever cannot tell the colours apart. */
export function edgeLines({ entry: { grant, state }, status }: Edge): string[] {
  const lines = grant
    ? [
        hasNetwork(grant) ? formatPorts(grant) : 'no port',
        ...firstFew(routeLines(grant), MAX_LABEL_LINES),
        ...firstFew(referenceLines(grant), MAX_LABEL_LINES),
      ]
    : [];
  if (status === 'refused') lines.push(`refused: ${state}`);
  if (status === 'expiring') lines.push(`expires ${formatExpiry(grant?.expiresAt)}`);
  return lines;
}
