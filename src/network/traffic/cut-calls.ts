import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import type { Direction } from '../../grant/labels.ts';
import { findCut, type Cut } from '../cuts.ts';
import type { Traffic } from '../hubble/traffic.ts';
import type { Network } from '../network.ts';
import { callsOf, mergeCalls, type LoggedCall } from './calls.ts';
import { Naming } from './naming.ts';

export type CutCall = LoggedCall & { readonly cut: Cut };

/** The calls of a log that a change could cut, whoever their ends are. */
export function liveCallsIn(
  { calls }: Traffic,
  { facts, entries }: { readonly facts: Facts; readonly entries: readonly GrantEntry[] },
  byGrants: Network,
): LoggedCall[] {
  const naming = new Naming(facts, entries);
  return calls.flatMap((observed) =>
    callsOf(observed, naming, byGrants).filter(({ seen }) => seen === 'passed'),
  );
}

export function findCutCalls(
  calls: readonly LoggedCall[],
  base: Network,
  head: Network,
  directions?: readonly Direction[],
) {
  const all = calls.flatMap((call): CutCall[] => {
    const cut = findCut(call, base, head, directions);
    if (!cut) return [];
    // Which of a port's requests are lost is not known, so it stands for them all.
    return [
      cut.cause === 'narrowed'
        ? { ...call, cut, request: undefined, grants: call.grantsOnPort }
        : { ...call, cut },
    ];
  });
  return {
    broken: mergeCalls(all.filter(({ cut }) => cut.isCertain)),
    atRisk: mergeCalls(all.filter(({ cut }) => !cut.isCertain)),
  };
}
