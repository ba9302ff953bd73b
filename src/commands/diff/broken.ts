import type { Coverage, Traffic } from '../../network/hubble/traffic.ts';
import { admitsRequest, opensPort } from '../../network/question.ts';
import { isCovered, scopesOf } from '../../network/scopes.ts';
import { callsOf, mergeCalls, type Call } from '../../network/traffic/calls.ts';
import { GrantIndex } from '../../network/traffic/grant-index.ts';
import { blindnessToPort, type Blindness } from '../../network/traffic/usage.ts';
import type { AcceptedRecord, Access } from '../../repo/workspace.ts';

interface BlindSpot {
  readonly record: AcceptedRecord;
  readonly port: number;
  readonly blindness: Blindness;
}

interface Loss {
  readonly record: AcceptedRecord;
  readonly ports: readonly number[];
}

/** What a change does to the calls that passed. Each call has the names and grants of the base. */
export interface Breakage {
  readonly coverage: Coverage;
  /** The base's grants allow these, and the head's do not. */
  readonly broken: readonly Call[];
  /** Connections on a port that the change narrows, whose requests the log does not show. */
  readonly atRisk: readonly Call[];
  /** Ports that lose access, and whose calls the log could not have shown. */
  readonly unknown: readonly BlindSpot[];
}

/** Pods are matched by their labels on each side, so a change to the catalog or the settings counts too. */
export function findBreakage(
  { calls, coverage }: Traffic,
  base: Access,
  head: Access,
  lost: readonly Loss[],
): Breakage {
  const [before, after] = [new GrantIndex(base), new GrantIndex(head)];
  const broken: Call[] = [];
  const atRisk: Call[] = [];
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
      const blindness = blindnessToPort(record, port, coverage);
      return blindness ? { record, port, blindness } : [];
    }),
  );
  return { coverage, broken: mergeCalls(broken), atRisk: mergeCalls(atRisk), unknown };
}

function isNarrowed(before: readonly AcceptedRecord[], after: readonly AcceptedRecord[]): boolean {
  const kept = after.flatMap(({ grant }) => scopesOf(grant));
  return before.some(({ grant }) => scopesOf(grant).some((scope) => !isCovered(scope, kept)));
}
