import type { Settings } from '../api/settings.ts';
import { uniqueBy } from '../base/collections.ts';
import { findCut, type Cut, type KnownCall } from './cuts.ts';
import { describePods, describePorts, placeOf, placeOfRule } from './describe.ts';
import { resolverOf } from './dns.ts';
import type { Network } from './network.ts';
import { ADDRESS, ANY_PODS, GATEWAY, keyOfPods, listing, outsideAs, podsIn, type Pods } from './pods.ts';
import { isWritten, onePort, type Isolation } from './policies/policy-rule.ts';
import type { Exposure } from './workloads/exposures.ts';

/** What a change cuts, at these default denies, of the calls that the settings, workloads and other policies show. */
export function findNeededCuts(
  isolations: readonly Isolation[],
  base: Network,
  head: Network,
  settings: Settings,
): Cut[] {
  let open: Network | undefined;
  const distinct = uniqueBy(isolations, ({ direction, pods }) => direction + keyOfPods(pods));
  const cuts = distinct.flatMap((isolation) =>
    callsNeededAt(isolation, base, head, settings).flatMap(({ isNew, ...call }) => {
      const from = describePods(call.caller, settings.serviceLabel);
      const to = describePods(call.callee, settings.serviceLabel);
      // That the base would have stopped it too is no excuse for a call that the base did not need.
      const before = isNew ? (open ??= head.withPolicies([]).withoutAssumedDeny([])) : base;
      return findCut({ from, to, ...call }, before, head, [isolation.direction]) ?? [];
    }),
  );
  return uniqueBy(cuts, ({ call }) => `${call.from} ${call.to} ${describePorts(call.ports)}`);
}

function callsNeededAt(
  { direction, pods }: Isolation,
  base: Network,
  head: Network,
  settings: Settings,
): NeededCall[] {
  const lookup = {
    callee: resolverOf(settings),
    ports: onePort(settings.dns.port, 'UDP'),
    evidence: { text: "the cluster's DNS" },
  };
  if (direction === 'egress') return [{ ...lookup, caller: pods }];
  return [
    { ...lookup, caller: { ...ANY_PODS, omitsGateway: true } },
    ...exposedCalls(pods, base, head),
    ...callsOfEgressRules(pods, head),
  ].flatMap((call) => {
    const met = head.inventory.meet(call.callee, pods);
    return met?.isLikely ? { ...call, callee: met.pods } : [];
  });
}

type NeededCall = Omit<KnownCall, 'from' | 'to'> & { readonly from?: string; readonly isNew?: boolean };

function exposedCalls(pods: Pods, base: Network, head: Network): NeededCall[] {
  const exposuresIn = ({ inventory: { exposures } }: Network): readonly Exposure[] =>
    pods.namespace === undefined ? [...exposures.values()].flat() : (exposures.get(pods.namespace) ?? []);
  const keyOf = ({ by, ports }: Exposure): string => `${by} ${describePorts(ports)}`;
  const known = new Set(exposuresIn(base).map(keyOf));
  return exposuresIn(head).map((exposure) => {
    const { pods: callee, ports, by, document, ranges = [] } = exposure;
    const evidence = { text: `${by}, at ${placeOf(exposure)}`, document };
    const call = { callee, ports, evidence, isNew: !known.has(keyOf(exposure)) };
    const isLimited = ranges.length > 0 && !ranges.some((range) => range.endsWith('/0'));
    if (!exposure.gatewayNamespaces)
      return { ...call, caller: isLimited ? listing(ADDRESS, ranges) : outsideAs('world') };
    // A route does not name its proxy's pods, so any allowed caller that could be the proxy counts as it.
    const proxyIn = (network: Network): Pods | undefined =>
      network
        .decide({ caller: ANY_PODS, callee, ports })
        .ingress.allows.find(({ rule }) => head.inventory.mayHoldProxy(rule.caller.namespace, exposure))?.rule
        .caller;
    const caller = proxyIn(head) ?? proxyIn(base);
    return caller ? { ...call, caller } : { ...call, caller: podsIn(GATEWAY), from: "a route's proxy" };
  });
}

/** A rule for the pods of every namespace does not show that these are needed. */
function callsOfEgressRules(pods: Pods, network: Network): NeededCall[] {
  return network
    .rulesNear({ caller: ANY_PODS, callee: pods })
    .filter((rule) => rule.direction === 'egress' && !rule.denies && isWritten(rule))
    .filter(({ callee, ports }) => callee.namespace !== undefined && ports.protocols.length > 0)
    .map((rule) => {
      const evidence = { text: `the egress rule at ${placeOfRule(rule)}`, document: rule.document };
      return { caller: rule.caller, callee: rule.callee, ports: rule.ports, evidence };
    });
}
