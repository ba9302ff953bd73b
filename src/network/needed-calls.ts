import type { Settings } from '../api/settings.ts';
import { uniqueBy } from '../base/collections.ts';
import { findCut, type Cut, type KnownCall } from './cuts.ts';
import { describePods, describePorts, placeOf, placeOfRule } from './describe.ts';
import { resolverOf } from './dns.ts';
import type { Network } from './network.ts';
import { ANY_PODS, GATEWAY, outsideAs, podsIn, type Pods } from './pods.ts';
import { onePort, type Isolation } from './policies/policy-rule.ts';
import { isWritten } from './shadowing.ts';

/** What a change cuts, at these default denies, of the calls that the settings, workloads and other policies show. */
export function findNeededCuts(
  isolations: readonly Isolation[],
  base: Network,
  head: Network,
  settings: Settings,
): Cut[] {
  const cuts = isolations.flatMap((isolation) =>
    callsNeededAt(isolation, head, settings).flatMap((call) => {
      const [from, to] = [call.caller, call.callee].map((end) => describePods(end, settings.serviceLabel));
      return findCut({ ...call, from: from ?? '', to: to ?? '' }, base, head, [isolation.direction]) ?? [];
    }),
  );
  return uniqueBy(cuts, ({ call }) => `${call.from} ${call.to} ${describePorts(call.ports)}`);
}

function callsNeededAt({ direction, pods }: Isolation, network: Network, settings: Settings): NeededCall[] {
  const lookup = {
    callee: resolverOf(settings),
    ports: onePort(settings.dns.port, 'UDP'),
    evidence: { text: "the cluster's DNS" },
  };
  if (direction === 'egress') return [{ ...lookup, caller: pods }];
  return [
    { ...lookup, caller: { ...ANY_PODS, omitsGateway: true } },
    ...exposedCalls(pods, network),
    ...callsOfEgressRules(pods, network),
  ].flatMap((call) => {
    const met = network.inventory.meet(call.callee, pods);
    return met?.isLikely ? { ...call, callee: met.pods } : [];
  });
}

type NeededCall = Omit<KnownCall, 'from' | 'to'>;

function exposedCalls({ namespace }: Pods, network: Network): NeededCall[] {
  const { inventory } = network;
  const near =
    namespace === undefined ? [...inventory.exposures.values()].flat() : inventory.exposures.get(namespace);
  return (near ?? []).map((exposure) => {
    const { pods: callee, ports, by, document } = exposure;
    const evidence = { text: `${by}, at ${placeOf(exposure)}`, document };
    if (!exposure.gatewayNamespaces) return { caller: outsideAs('world'), callee, ports, evidence };
    // A route does not name its proxy's pods, so any allowed caller that could be the proxy counts as it.
    const proxy = network
      .decide({ caller: ANY_PODS, callee, ports })
      .ingress.allows.find(({ rule }) => inventory.mayHoldProxy(rule.caller.namespace, exposure));
    return { caller: proxy?.rule.caller ?? podsIn(GATEWAY), callee, ports, evidence };
  });
}

/** A rule for the pods of every namespace does not show that these are needed. */
function callsOfEgressRules(pods: Pods, network: Network): NeededCall[] {
  return network
    .rulesNear({ caller: ANY_PODS, callee: pods })
    .filter((rule) => rule.direction === 'egress' && !rule.denies && isWritten({ rule }))
    .filter(({ callee, ports }) => callee.namespace !== undefined && ports.protocols.length > 0)
    .map((rule) => {
      const evidence = { text: `the egress rule at ${placeOfRule(rule)}`, document: rule.document };
      return { caller: rule.caller, callee: rule.callee, ports: rule.ports, evidence };
    });
}
