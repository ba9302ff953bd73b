import type { AcceptedRecord, Access } from '../access/model.ts';
import { admitsRequest, opensPort } from '../access/question.ts';
import { isCovered, scopesOf } from '../access/routes.ts';
import { callsOf, mergeCalls, type Call } from './calls.ts';
import { GrantIndex } from './grant-index.ts';
import type { Coverage, Traffic } from './traffic.ts';

/** What a change does to the calls that passed. Each call has the names and grants of the base. */
export interface Breakage {
  readonly coverage: Coverage;
  /** The base's grants allow these, and the head's do not. */
  readonly broken: readonly Call[];
  /** Connections on a port that the change narrows, whose requests the log does not show. */
  readonly atRisk: readonly Call[];
}

/** Pods are matched by their labels on each side, so a change to the catalog or the settings counts too. */
export function findBreakage({ calls, coverage }: Traffic, base: Access, head: Access): Breakage {
  const [before, after] = [new GrantIndex(base), new GrantIndex(head)];
  const broken: Call[] = [];
  const atRisk: Call[] = [];
  for (const observed of calls.all()) {
    const remaining = after.between(observed.source, observed.destination);
    for (const call of callsOf(observed, before)) {
      if (call.seen === 'blocked' || call.grants.length === 0) continue;
      const allowing = remaining.filter(({ grant }) => opensPort(grant, call) && admitsRequest(grant, call));
      if (allowing.length === 0) broken.push(call);
      else if (!call.request && isNarrowed(call.grants, allowing)) atRisk.push(call);
    }
  }
  return { coverage, broken: mergeCalls(broken), atRisk: mergeCalls(atRisk) };
}

function isNarrowed(before: readonly AcceptedRecord[], after: readonly AcceptedRecord[]): boolean {
  const kept = after.flatMap(({ grant }) => scopesOf(grant));
  return before.some(({ grant }) => scopesOf(grant).some((scope) => !isCovered(scope, kept)));
}
