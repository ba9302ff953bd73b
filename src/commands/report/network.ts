import { formatPorts, hasNetwork, ROLES } from '../../api/grant.ts';
import { groupBy, unique, uniqueBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { describeUnusual, formatPair } from '../../cli/output/values.ts';
import { isAccepted } from '../../grant/entry.ts';
import type { Direction } from '../../grant/labels.ts';
import { hasHalf, isOutside } from '../../grant/parties/party.ts';
import { findApprovals } from '../../grant/rules/approvals.ts';
import { isSure, type Side } from '../../network/decision.ts';
import { describeEnds, describePorts, placeOfRule } from '../../network/describe.ts';
import type { Network } from '../../network/network.ts';
import { includesPods, outsideAs, podsIn, reachesOutside, type Ends } from '../../network/pods.ts';
import { EVERY_PORT, peerOf } from '../../network/policies/policy-rule.ts';
import type { Workspace } from '../../repo/workspace.ts';
import type { Closure, NetworkData } from './data.ts';

const THE_WORLD = { ...outsideAs('world'), hasAllLabels: true };

/** What closes each namespace, what crosses the cluster's edge, and what the platform has approved. */
export function describeNetwork(
  { entries, facts, platform }: Workspace,
  given: Network,
): Omit<NetworkData, 'accepted'> {
  const network = given.withoutAssumedDeny();
  const live = entries.filter(isAccepted);
  const names = unique([
    ...[...facts.parties.services(), ...live.flatMap(({ subject, target }) => [subject, target])]
      .filter(hasHalf)
      .map(({ namespace }) => namespace),
    ...network.policies.isolations.flatMap(({ pods }) => pods.namespace ?? []),
  ]);
  const namespaces = names.sort().map((name) => {
    const pods = podsIn(name);
    const sides = (direction: Direction, ends: Ends): Side[] =>
      network.decideByPort({ ...ends, ports: EVERY_PORT }).map((decision) => decision[direction]);
    const ingress = closureOf(sides('ingress', { caller: THE_WORLD, callee: pods }));
    return { name, ingress, egress: closureOf(sides('egress', { caller: pods, callee: THE_WORLD })) };
  });

  const byGrants = live.flatMap((entry) => {
    const away = ROLES.map((role) => entry[role]).find((party) => isOutside(party) || party.isRemote);
    if (!away || !hasNetwork(entry.grant)) return [];
    return {
      call: `${formatPair(entry)} (${describeUnusual(away)})`,
      ports: formatPorts(entry.grant),
      grant: entry.name,
    };
  });
  const byRules = network.policies.rules
    .filter((rule) => !rule.denies && (reachesOutside(rule) || includesPods(peerOf(rule), THE_WORLD)))
    .map((rule) => ({
      call:
        describeEnds(rule, facts.settings.serviceLabel) +
        (reachesOutside(rule) ? '' : ', the world included'),
      ports: describePorts(rule.ports),
      rule: placeOfRule(rule),
    }));

  const users = groupBy(
    live.flatMap(({ name, grant }) => findApprovals(grant).map((approval) => ({ name, approval }))),
    ({ approval }) => approval,
  );
  const approvals = platform.catalog
    .flatMap((entry) => entry.approvals?.valid ?? [])
    .map((approval) => ({
      call: `${approval.subject} -> ${approval.target}`,
      ports: formatPorts(approval),
      entry: approval.namespace,
      until: formatInstant(approval.until),
      because: approval.because,
      grants: users.get(approval)?.map(({ name }) => name) ?? [],
    }));
  const outside = [...byGrants, ...uniqueBy(byRules, (row) => JSON.stringify(row))];
  return { namespaces, outside, approvals, hasPolicies: network.policies.documents.length > 0 };
}

/** From what one side does with the world, on each stretch of ports. */
function closureOf(sides: readonly Side[]): Closure {
  if (sides.every(({ verdict, cause }) => verdict === 'allowed' && cause === 'allow')) return 'open';
  const { defaultDeny, isSeen, faultyPolicy } = sides[0] ?? {};
  if (defaultDeny && isSure(defaultDeny)) return 'closed';
  if (!isSeen || faultyPolicy || defaultDeny?.origin === 'unread') return 'unknown';
  return defaultDeny ? 'partly' : 'open';
}
