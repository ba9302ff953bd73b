import type { AcceptedEntry } from '../../grant/entry.ts';
import type { LogCoverage, Traffic } from '../../network/hubble/traffic.ts';
import { onePort } from '../../network/policies/policy-rule.ts';
import { isCovered, scopesOf } from '../../network/scopes.ts';
import { callsOf, mergeCalls, type LoggedCall } from '../../network/traffic/calls.ts';
import { serviceLookup } from '../../network/traffic/services.ts';
import { coverageGapOnPort, type CoverageGap } from '../../network/traffic/usage.ts';
import type { Slice } from './access.ts';
import type { Diff, DiffSide } from './changes.ts';

interface UncoveredPort {
  readonly entry: AcceptedEntry;
  readonly port: number;
  readonly gap: CoverageGap;
}

/** What a change does to the calls that passed. Each call has the names and grants of the base. */
export interface Breakage {
  readonly coverage: LogCoverage;
  /** The base's grants allow these, and the head's do not. */
  readonly broken: readonly LoggedCall[];
  /** Connections on a port that the change narrows, whose requests the log does not show. */
  readonly atRisk: readonly LoggedCall[];
  /** Ports that lose access, and whose calls the log could not have shown. */
  readonly unknown: readonly UncoveredPort[];
}

/** Pods are matched by their labels on each side, so a change to the catalog or the settings counts too. */
export function findBreakage(
  { calls, coverage }: Traffic,
  base: DiffSide,
  head: DiffSide,
  lost: Diff<Slice>['lost'],
): Breakage {
  const servicesOf = serviceLookup(base.facts.parties, base.entries);
  const broken: LoggedCall[] = [];
  const atRisk: LoggedCall[] = [];
  const seen = new Set<string>();
  for (const observed of calls.all()) {
    for (const call of callsOf(observed, base.network, servicesOf)) {
      if (call.seen !== 'passed') continue;
      const { ends, port, protocol, request, grantsOnPort } = call;
      for (const { name } of grantsOnPort) seen.add(`${name} ${port}`);
      if (call.grants.length === 0) continue;
      const after = head.network.decide({ ...ends, ports: onePort(port, protocol), request });
      if (after.outcome !== 'allowed') broken.push(call);
      else if ((!request || call.hasMoreRequests) && isNarrowed(grantsOnPort, after.grantsOnPort))
        atRisk.push({ ...call, request: undefined, grants: grantsOnPort });
    }
  }
  const unknown = lost.flatMap(({ entry, ports }) =>
    ports.flatMap((port) => {
      if (seen.has(`${entry.name} ${port}`)) return [];
      seen.add(`${entry.name} ${port}`);
      const gap = coverageGapOnPort(entry, port, coverage);
      return gap ? { entry, port, gap } : [];
    }),
  );
  return { coverage, broken: mergeCalls(broken), atRisk: mergeCalls(atRisk), unknown };
}

function isNarrowed(before: readonly AcceptedEntry[], after: readonly AcceptedEntry[]): boolean {
  const kept = after.flatMap(({ grant }) => scopesOf(grant));
  return before.some(({ grant }) => scopesOf(grant).some((scope) => !isCovered(scope, kept)));
}
