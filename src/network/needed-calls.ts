import type { Settings } from '../api/settings.ts';
import { uniqueBy } from '../base/collections.ts';
import { findCut, type Cut, type KnownCall } from './cuts.ts';
import { describePods, describePorts, placeOf, placeOfRule } from './describe.ts';
import { resolverOf } from './dns.ts';
import type { Network } from './network.ts';
import { ANY_PODS, GATEWAY, outsideAs, podsIn, type Pods } from './pods.ts';
import { onePort, type Isolation } from './policies/policy-rule.ts';
import { isWritten } from './shadowing.ts';

/** What a new default deny cuts of the calls that the settings, the workloads and the other policies show. */
export function findNeededCuts(
  isolation: Isolation,
  base: Network,
  head: Network,
  settings: Settings,
): Cut[] {
  const { direction, pods } = isolation;
  const resolver = resolverOf(settings);
  const lookup = { ports: onePort(settings.dns.port, 'UDP'), evidence: { text: "the cluster's DNS" } };
  const calls =
    direction === 'egress'
      ? [{ ...lookup, caller: pods, callee: resolver }]
      : [
          { ...lookup, caller: { ...ANY_PODS, omitsGateway: true }, callee: resolver },
          ...exposedCalls(pods, head),
          ...callsOfEgressRules(pods, head),
        ].flatMap((call) => {
          const met = head.inventory.meet(call.callee, pods);
          return met?.isLikely ? { ...call, callee: met.pods } : [];
        });
  const cuts = calls.flatMap((call) => {
    const [from, to] = [call.caller, call.callee].map((end) => describePods(end, settings.serviceLabel));
    return findCut({ ...call, from: from ?? '', to: to ?? '' }, base, head, [direction]) ?? [];
  });
  return uniqueBy(cuts, ({ call }) => `${call.from} ${call.to} ${describePorts(call.ports)}`);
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
    // No route says which pods its proxy is, so any that are let in and could be will do.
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
