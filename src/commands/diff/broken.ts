import type { AcceptedEntry } from '../../grant/entry.ts';
import type { LogCoverage } from '../../network/hubble/coverage.ts';
import type { Traffic } from '../../network/hubble/traffic.ts';
import { findCutCalls, liveCallsIn, type CutCall } from '../../network/traffic/cut-calls.ts';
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
  readonly broken: readonly CutCall[];
  /** They may be cut, for all that is known. */
  readonly atRisk: readonly CutCall[];
  /** Ports that lose access, and whose calls the log could not have shown. */
  readonly unknown: readonly UncoveredPort[];
}

/** Pods are matched by their labels on each side, so a change to the catalog or the settings counts too. */
export function findBreakage(
  traffic: Traffic,
  base: DiffSide,
  head: DiffSide,
  lost: Diff<Slice>['lost'],
): Breakage {
  const { coverage } = traffic;
  const calls = liveCallsIn(traffic, base, base.byGrants);
  const seen = new Set(
    calls.flatMap(({ grantsOnPort, port }) => grantsOnPort.map(({ name }) => `${name} ${port}`)),
  );
  const unknown = lost.flatMap(({ entry, ports }) =>
    ports.flatMap((port) => {
      if (seen.has(`${entry.name} ${port}`)) return [];
      seen.add(`${entry.name} ${port}`);
      const gap = coverageGapOnPort(entry, port, coverage);
      return gap ? { entry, port, gap } : [];
    }),
  );
  return { coverage, ...findCutCalls(calls, base.network, head.network), unknown };
}
