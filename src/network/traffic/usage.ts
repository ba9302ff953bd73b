import { hasNetwork } from '../../api/grant.ts';
import type { Route } from '../../api/route.ts';
import { groupBy } from '../../base/collections.ts';
import { isAccepted, type AcceptedEntry } from '../../grant/entry.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';
import type { Workspace } from '../../repo/workspace.ts';
import type { LogCoverage } from '../hubble/traffic.ts';
import { passes } from '../request.ts';
import { scopesOf, WHOLE_PORT } from '../scopes.ts';
import type { ServiceCall } from './calls.ts';

/** Why the log could not have shown a port or a route. */
export type CoverageGap =
  'onlyDrops' | 'onlyHttp' | 'namespaces' | 'masked' | 'direction' | 'noHttp' | 'paths';

/** A port of a grant with no call, or with `route`, a route with no request on a port that had calls. */
export interface Unused {
  readonly port: number;
  readonly route?: Route;
  readonly state: 'NotSeen' | 'Unknown';
  readonly gap?: CoverageGap;
}

export interface GrantUse {
  readonly record: AcceptedEntry;
  /** `Seen` when any of it was. */
  readonly state: 'Seen' | Unused['state'];
  /** The calls that it allows. One that something else blocked still needs the grant. */
  readonly calls: readonly ServiceCall[];
  readonly unused: readonly Unused[];
  /** It expires soon, and no grant that lasts longer allows one of its calls. */
  readonly isExpiring: boolean;
}

/** For each accepted grant that opens a port. */
export function usageOf(
  { entries, facts }: Workspace,
  calls: readonly ServiceCall[],
  coverage: LogCoverage,
): GrantUse[] {
  const byGrant = groupBy(
    calls.flatMap((call) => call.onPort.map((record) => ({ record, call }))),
    ({ record }) => record,
  );
  return entries
    .filter(isAccepted)
    .filter(({ grant }) => hasNetwork(grant))
    .map((record) => {
      const { ports, expiresAt } = record.grant;
      const onPorts = (byGrant.get(record) ?? []).map(({ call }) => call);
      const unused = [...new Set(ports)].flatMap((port) => {
        const onPort = onPorts.filter((call) => call.port === port);
        if (onPort.length > 0) return unusedRoutes(record, port, onPort);
        return [unusedFor({ port }, coverageGapOnPort(record, port, coverage))];
      });
      const allowed = onPorts.filter(({ grants }) => grants.includes(record));
      const silence = unused.some(({ state }) => state === 'Unknown') ? 'Unknown' : 'NotSeen';
      const isNeeded = allowed.some(({ grants }) => grants[0]?.grant.expiresAt === expiresAt);
      const isExpiring = isNeeded && expiresAt !== undefined && expiresSoon(expiresAt, facts.now);
      return { record, state: allowed.length > 0 ? 'Seen' : silence, calls: allowed, unused, isExpiring };
    });
}

function unusedFor(part: Pick<Unused, 'port' | 'route'>, gap: CoverageGap | undefined): Unused {
  return { ...part, state: gap ? 'Unknown' : 'NotSeen', gap };
}

export function coverageGapOnPort(
  { grant }: AcceptedEntry,
  port: number,
  coverage: LogCoverage,
): CoverageGap | undefined {
  const namespaces = [grant.subject.namespace, grant.target.namespace];
  if (!coverage.hasPassedPackets && !coverage.hasPassedRequests) return 'onlyDrops';
  if (!coverage.hasPassedPackets && !grant.routes) return 'onlyHttp';
  if (!namespaces.some((each) => coverage.namespaces.has(each))) return 'namespaces';
  if (namespaces.every((each) => coverage.maskedNamespaces.has(each))) return 'masked';
  return coverage.doubtedPorts.has(port) ? 'direction' : undefined;
}

function unusedRoutes({ grant }: AcceptedEntry, port: number, calls: readonly ServiceCall[]): Unused[] {
  return scopesOf(grant).flatMap((route) =>
    route === WHOLE_PORT || calls.some(({ request }) => request && passes(request, route))
      ? []
      : [unusedFor({ port, route }, coverageGapOnRoutes(calls))],
  );
}

function coverageGapOnRoutes(calls: readonly ServiceCall[]): CoverageGap | undefined {
  if (calls.some(({ hasMoreRequests }) => hasMoreRequests)) return 'paths';
  return calls.some(({ request, seen }) => request && seen === 'passed') ? undefined : 'noHttp';
}
