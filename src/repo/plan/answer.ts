import type { LocatedFinding } from '../../api/finding.ts';
import type { Reason } from '../../api/reasons.ts';
import { isAccepted, type AcceptedEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { admitsRequest, joinsPods, opensPort, type Question } from '../../network/question.ts';
import { obstaclesToSpec } from '../review/grant.ts';
import type { Workspace } from '../workspace.ts';
import { nearestMiss, type Miss } from './near-miss.ts';

export interface Yes {
  readonly allowed: true;
  /** Each allows the call by itself. The one that lasts longest is first. */
  readonly grants: readonly AcceptedEntry[];
  /** Other grants on the same ports, whose authentication and proxy apply to this call too. */
  readonly beside: readonly AcceptedEntry[];
}

export interface No {
  readonly allowed: false;
  readonly outcome: 'drop' | '403' | 'redirect';
  /** The grants that open the port, but not to this request. */
  readonly narrowing: readonly AcceptedEntry[];
  readonly miss?: Miss;
  /** What would refuse a new grant for this call. */
  readonly obstacles: readonly LocatedFinding[];
}

export type Answer = Yes | No;

export function answer({ entries, facts }: Workspace, question: Question): Answer {
  const open = entries
    .filter(isAccepted)
    .filter(({ grant }) => joinsPods(grant, question) && opensPort(grant, question));
  const grants = open.filter(({ grant }) => admitsRequest(grant, question)).sort(byLongestLife);
  if (grants.length > 0) {
    const ports = new Set(grants.flatMap(portsOf));
    const allowing = new Set(grants);
    const beside = open.filter(
      (record) => !allowing.has(record) && portsOf(record).some((port) => ports.has(port)),
    );
    return { allowed: true, grants, beside };
  }
  const byEnvoy = question.request?.isRedirected ? 'redirect' : '403';
  return {
    allowed: false,
    outcome: open.length === 0 ? 'drop' : byEnvoy,
    narrowing: open,
    miss: nearestMiss(entries, question, facts.parties),
    obstacles: obstaclesTo(question, facts),
  };
}

function portsOf({ grant }: AcceptedEntry): string[] {
  return grant.ports.map((port) => `${port}/${grant.protocol}`);
}

function byLongestLife({ grant: left }: AcceptedEntry, { grant: right }: AcceptedEntry): number {
  return (right.expiresAt ?? Number.MAX_SAFE_INTEGER) - (left.expiresAt ?? Number.MAX_SAFE_INTEGER);
}

function obstaclesTo({ subject, target, port, protocol }: Question, facts: Facts): LocatedFinding[] {
  const network = { ports: [port ?? 1], protocol };
  // The author of a real grant would meet these, by choosing its routes, expiry and port.
  const avoidable: Reason[] = ['LifetimeExceeded'];
  if (protocol !== 'UDP') avoidable.push('HttpRequired');
  if (port === undefined) avoidable.push('PortDenied');
  return obstaclesToSpec({ subject, target, capability: { network } }, facts).filter(
    ({ reason }) => !avoidable.includes(reason),
  );
}
