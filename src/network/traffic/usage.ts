import { hasNetwork } from '../../api/grant.ts';
import type { Route } from '../../api/route.ts';
import { indexBy, unique, uniqueBy } from '../../base/collections.ts';
import { isAccepted, type AcceptedEntry, type GrantEntry } from '../../grant/entry.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';
import type { LogCoverage } from '../hubble/coverage.ts';
import { passes } from '../request.ts';
import { scopeKey } from '../scopes.ts';
import type { LoggedCall } from './calls.ts';

/** Why the log could not have shown a port or a route. */
export type CoverageGap =
  'onlyDrops' | 'onlyHttp' | 'namespaces' | 'masked' | 'direction' | 'noHttp' | 'paths';

/** A port of a grant with no call, or with `route`, a route with no request on a port that had calls. */
export interface Unused {
  readonly port: number;
  readonly route?: Route;
  /** With one, its use is unknown. Without, it was not seen. */
  readonly gap?: CoverageGap;
}

export interface GrantUse {
  readonly entry: AcceptedEntry;
  /** `Seen` when any of it was. */
  readonly state: 'Seen' | 'NotSeen' | 'Unknown';
  /** The calls that it allows. One that something else blocked still needs the grant. */
  readonly calls: readonly LoggedCall[];
  readonly unused: readonly Unused[];
  /** It expires soon, and no grant that lasts longer allows one of its calls. */
  readonly isExpiring: boolean;
}

/** For each accepted grant that opens a port. */
export function usageOf(
  entries: readonly GrantEntry[],
  calls: readonly LoggedCall[],
  coverage: LogCoverage,
  now: number,
): GrantUse[] {
  const byGrant = indexBy(calls, ({ grantsOnPort }) => grantsOnPort);
  return entries
    .filter(isAccepted)
    .filter(({ grant }) => hasNetwork(grant))
    .map((entry) => {
      const { ports, expiresAt } = entry.grant;
      const onPorts = byGrant.get(entry) ?? [];
      const unused = unique(ports).flatMap((port): Unused[] => {
        const onPort = onPorts.filter((call) => call.port === port);
        if (onPort.length > 0) return unusedRoutes(entry, port, onPort);
        return [{ port, gap: coverageGapOnPort(entry, port, coverage) }];
      });
      const allowed = onPorts.filter(({ grants }) => grants.includes(entry));
      const ifUnused = unused.some(({ gap }) => gap) ? 'Unknown' : 'NotSeen';
      const isNeeded = allowed.some(({ grants }) => grants[0]?.grant.expiresAt === expiresAt);
      const isExpiring = isNeeded && expiresAt !== undefined && expiresSoon(expiresAt, now);
      return { entry, state: allowed.length > 0 ? 'Seen' : ifUnused, calls: allowed, unused, isExpiring };
    });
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

function unusedRoutes({ grant }: AcceptedEntry, port: number, calls: readonly LoggedCall[]): Unused[] {
  return uniqueBy(grant.routes ?? [], scopeKey)
    .filter((route) => !calls.some(({ request }) => request && passes(request, route)))
    .map((route) => ({ port, route, gap: coverageGapOnRoutes(calls) }));
}

function coverageGapOnRoutes(calls: readonly LoggedCall[]): CoverageGap | undefined {
  if (calls.some(({ hasMoreRequests }) => hasMoreRequests)) return 'paths';
  return calls.some(({ request, seen }) => request && seen === 'passed') ? undefined : 'noHttp';
}
