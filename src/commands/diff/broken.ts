import type { AcceptedEntry } from '../../grant/entry.ts';
import type { LogCoverage, Traffic } from '../../network/hubble/traffic.ts';
import { admitsRequest, opensPort } from '../../network/question.ts';
import { isCovered, scopesOf } from '../../network/scopes.ts';
import { callsOf, mergeCalls, type ServiceCall } from '../../network/traffic/calls.ts';
import { GrantIndex } from '../../network/traffic/grant-index.ts';
import { coverageGapOnPort, type CoverageGap } from '../../network/traffic/usage.ts';
import type { Workspace } from '../../repo/workspace.ts';

interface UncoveredPort {
  readonly record: AcceptedEntry;
  readonly port: number;
  readonly gap: CoverageGap;
}

interface Loss {
  readonly record: AcceptedEntry;
  readonly ports: readonly number[];
}

/** What a change does to the calls that passed. Each call has the names and grants of the base. */
export interface Breakage {
  readonly coverage: LogCoverage;
  /** The base's grants allow these, and the head's do not. */
  readonly broken: readonly ServiceCall[];
  /** Connections on a port that the change narrows, whose requests the log does not show. */
  readonly atRisk: readonly ServiceCall[];
  /** Ports that lose access, and whose calls the log could not have shown. */
  readonly unknown: readonly UncoveredPort[];
}

/** Pods are matched by their labels on each side, so a change to the catalog or the settings counts too. */
export function findBreakage(
  { calls, coverage }: Traffic,
  base: Workspace,
  head: Workspace,
  lost: readonly Loss[],
): Breakage {
  const [before, after] = [new GrantIndex(base), new GrantIndex(head)];
  const broken: ServiceCall[] = [];
  const atRisk: ServiceCall[] = [];
  const seen = new Set<string>();
  for (const observed of calls.all()) {
    const remaining = after.between(observed.source, observed.destination);
    const passed = callsOf(observed, before).filter((call) => call.seen === 'passed');
    for (const call of passed) {
      for (const { name } of call.onPort) seen.add(`${name} ${call.port}`);
      if (call.grants.length === 0) continue;
      const open = remaining.filter(({ grant }) => opensPort(grant, call));
      const allowing = open.filter(({ grant }) => admitsRequest(grant, call));
      if (allowing.length === 0) broken.push(call);
      else if ((!call.request || call.hasMoreRequests) && isNarrowed(call.onPort, open))
        atRisk.push({ ...call, request: undefined, grants: call.onPort });
    }
  }
  const unknown = lost.flatMap(({ record, ports }) =>
    ports.flatMap((port) => {
      if (seen.has(`${record.name} ${port}`)) return [];
      seen.add(`${record.name} ${port}`);
      const gap = coverageGapOnPort(record, port, coverage);
      return gap ? { record, port, gap } : [];
    }),
  );
  return { coverage, broken: mergeCalls(broken), atRisk: mergeCalls(atRisk), unknown };
}

function isNarrowed(before: readonly AcceptedEntry[], after: readonly AcceptedEntry[]): boolean {
  const kept = after.flatMap(({ grant }) => scopesOf(grant));
  return before.some(({ grant }) => scopesOf(grant).some((scope) => !isCovered(scope, kept)));
}
