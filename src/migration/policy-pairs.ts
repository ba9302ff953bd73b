import type { Route } from '../api/route.ts';
import {
  commonPods,
  commonPorts,
  type Pods,
  type PolicyRule,
  type Ports,
} from '../cilium/read/policy-rule.ts';
import { groupBy } from '../document/group-by.ts';
import { commonRoutes } from './policy-routes.ts';

export interface Traffic {
  readonly caller: Pods;
  readonly callee: Pods;
  readonly ports: Ports;
  /** Absent when neither rule has routes. */
  readonly routes?: readonly Route[];
}

/** Two allows that face each other, and the traffic that passes both. */
export interface Pair extends Traffic {
  readonly halves: readonly [egress: PolicyRule, ingress: PolicyRule];
}

export interface Pairing {
  readonly pairs: readonly Pair[];
  /** The rules in no pair, each with the first thing that no facing rule shares. */
  readonly lone: ReadonlyMap<PolicyRule, keyof PolicyRule['at']>;
}

export function pairRules(rules: readonly PolicyRule[]): Pairing {
  const ingresses = rules.filter(({ direction }) => direction === 'ingress');
  const byCaller = groupBy(ingresses, ({ caller }) => caller.namespace);
  const between = byNamespaces(ingresses);
  // Two rules that each allow any namespace say nothing about one another.
  const facing = ({ caller, callee }: PolicyRule): PolicyRule[] =>
    callee.namespace === undefined
      ? (byCaller.get(caller.namespace) ?? [])
      : [caller.namespace, undefined].flatMap((from) => between(from, callee.namespace));

  const pairs: Pair[] = [];
  const lone = new Map<PolicyRule, keyof PolicyRule['at']>(rules.map((rule) => [rule, 'peer']));
  for (const egress of rules.filter(({ direction }) => direction === 'egress')) {
    for (const ingress of facing(egress)) {
      const caller = commonPods(egress.caller, ingress.caller);
      const callee = caller && commonPods(egress.callee, ingress.callee);
      if (!callee) continue;
      const ports = commonPorts(egress.ports, ingress.ports);
      const routes = ports && commonRoutes(ingress.requests?.routes, egress.requests?.routes);
      const halves = [egress, ingress] as const;
      const meet = ports !== undefined && routes?.length !== 0;
      if (meet) pairs.push({ halves, caller, callee, ports, routes });
      for (const half of halves) {
        if (meet) lone.delete(half);
        else if (lone.has(half) && lone.get(half) !== 'http') lone.set(half, ports ? 'http' : 'port');
      }
    }
  }
  return { pairs, lone };
}

/** Looks up the rules that may apply to a call. */
export function indexRules(rules: readonly PolicyRule[]): (caller: Pods, callee: Pods) => PolicyRule[] {
  const between = byNamespaces(rules);
  return (caller, callee) =>
    [caller.namespace, undefined]
      .flatMap((from) => [callee.namespace, undefined].flatMap((to) => between(from, to)))
      .filter((rule) => commonPods(rule.caller, caller) && commonPods(rule.callee, callee));
}

/** Looks up the rules that name exactly these namespaces. An absent one is a rule's "any namespace". */
function byNamespaces(rules: readonly PolicyRule[]): (caller?: string, callee?: string) => PolicyRule[] {
  const groups = groupBy(rules, ({ caller, callee }) => JSON.stringify([caller.namespace, callee.namespace]));
  return (caller, callee) => groups.get(JSON.stringify([caller, callee])) ?? [];
}
