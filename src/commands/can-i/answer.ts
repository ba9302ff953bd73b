import { ROLES } from '../../api/grant.ts';
import { groupBy, unique } from '../../base/collections.ts';
import type { Stop } from '../../cluster/stops.ts';
import type { AcceptedEntry } from '../../grant/entry.ts';
import { isNamed, isOutside, namesOf, type Party } from '../../grant/parties/party.ts';
import { byLongestLife, toCall, type Call, type Decision, type ServiceCall } from '../../network/decision.ts';
import { isEnforced } from '../../network/enforcement.ts';
import type { Network } from '../../network/network.ts';
import { commonPorts } from '../../network/policies/policy-rule.ts';
import { explainNoPods } from '../../network/workloads/compare.ts';
import type { Workload } from '../../network/workloads/read.ts';
import { Misses, type MissingGrant } from '../../repo/plan/near-miss.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** What the grants alone do to a call, and what all policies together do. */
export interface Answer {
  readonly call: ServiceCall;
  readonly byGrants: Decision;
  /** Each allows the call by itself, on these ports. The one that lasts longest is first. */
  readonly grants: readonly { readonly entry: AcceptedEntry; readonly ports: readonly number[] }[];
  /** The grants on the ports in question, whose authentication and proxy apply to the call. */
  readonly grantsOnPort: readonly AcceptedEntry[];
  /** Absent when a grant allows the call. */
  readonly missing?: MissingGrant;
  /** Only with other policies. */
  readonly byPolicies?: Decision;
  /** The one that answers: by all policies where there are any, and else by the grants. */
  readonly decision: Decision;
  readonly hasWorkloads: boolean;
  /** The ports on which its grant is not enforced, though the default deny is there. */
  readonly openPorts: readonly number[];
  /** For each party that selects none of the pods that are given for its namespace: why. */
  readonly noPods: readonly string[];
  /** The settings leave every default deny to other policies. */
  readonly isAdditive: boolean;
}

export function answerCall(
  call: ServiceCall,
  workspace: Workspace,
  network: Network,
  workloads: readonly Workload[],
): Answer {
  const { hasPolicies } = network;
  const asked = toCall(call);
  const granted = hasPolicies ? network.byGrantsAlone(workspace.entries) : network;
  const byGrants = granted.decide(asked);
  const byPort = granted.decideByPort(asked);
  const allowed = byPort.filter(({ outcome }) => outcome === 'allowed');
  const openings = allowed.flatMap(({ grants, ports }) =>
    grants.map((entry) => ({ entry, port: ports.first })),
  );
  const grants = [...groupBy(openings, ({ entry }) => entry)]
    .map(([entry, own]) => ({
      entry,
      ports: unique(entry.grant.ports).filter((port) => own.some((each) => each.port === port)),
    }))
    .sort((left, right) => byLongestLife(left.entry, right.entry));
  const byPolicies = hasPolicies ? decideNearGrant(asked, byGrants, network) : undefined;
  const [direction, pods] = isOutside(call.target)
    ? (['egress', asked.caller] as const)
    : (['ingress', asked.callee] as const);
  return {
    call,
    openPorts: (network.isSurelyClosed(direction, pods) ? openings : [])
      .filter(({ entry, port }) => isEnforced(network, entry.grant, [port]) === false)
      .map(({ port }) => port),
    byGrants,
    byPolicies,
    decision: byPolicies ?? byGrants,
    isAdditive: workspace.facts.settings.isolation === 'Baseline',
    hasWorkloads: workloads.length > 0,
    noPods: ROLES.flatMap((role) => {
      const own = workloads.filter(({ namespace }) => namespace === call[role].namespace);
      return (own.length > 0 && explainNoPods(call[role], own)) || [];
    }),
    grants,
    grantsOnPort: unique((allowed.length > 0 ? allowed : byPort).flatMap(({ grantsOnPort }) => grantsOnPort)),
    missing: allowed.length > 0 ? undefined : new Misses(workspace, granted).explain(call),
  };
}

/** A call that is stopped on every port is shown on that of its grant. */
function decideNearGrant(call: Call, byGrants: Decision, network: Network): Decision {
  const decision = network.decide(call);
  if (byGrants.grantsOnPort.length === 0 || ['allowed', 'unknown'].includes(decision.outcome))
    return decision;
  return network.decideByPort(call).find(({ ports }) => commonPorts(ports, byGrants.ports)) ?? decision;
}

/** Whether a stop cuts a call between these parties, which these grants would allow. */
export function cutsCall(
  { level, name }: Stop,
  parties: readonly Party[],
  grants: readonly string[],
): boolean {
  if (level === 'grant') return grants.includes(name);
  return parties.some((party) => {
    if (level === 'namespace') return party.namespace === name;
    return level === 'service' ? isNamed(party, name) : namesOf(party).some(({ team }) => team === name);
  });
}
