import { formatPorts, hasNetwork } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import { indexBy, unique, uniqueBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { describeUnusual } from '../../cli/output/values.ts';
import { isAccepted } from '../../grant/entry.ts';
import { hasHalf } from '../../grant/parties/party.ts';
import { findApprovals } from '../../grant/rules/approvals.ts';
import { describeEnds, describePorts, describeProviso, placeOfRule } from '../../network/describe.ts';
import { closureOf } from '../../network/enforcement.ts';
import type { Network } from '../../network/network.ts';
import {
  includesPods,
  namesClusters,
  reachesOutside,
  THE_WORLD,
  type Ends,
  type Pods,
} from '../../network/pods.ts';
import { isWritten, peerOf } from '../../network/policies/policy-rule.ts';
import type { Workspace } from '../../repo/workspace.ts';
import type { NetworkData } from './data.ts';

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
  const namespaces = names.sort().map((name) => ({
    name,
    ingress: closureOf(network, 'ingress', name),
    egress: closureOf(network, 'egress', name),
  }));
  const byGrants = live.flatMap(({ name, grant, subject, target }) => {
    if (!hasNetwork(grant) || [subject, target].every(hasHalf)) return [];
    const ends = [subject, target].map((party) =>
      hasHalf(party)
        ? formatService(party)
        : `${formatService(party)} (${describeUnusual(party) ?? "Cilium's Gateway"})`,
    );
    return { call: ends.join(' -> '), ports: formatPorts(grant), grant: name };
  });
  const { rules, isolations } = network.policies;
  const byRules = rules
    .filter((rule) => isWritten(rule) && !rule.denies)
    .flatMap((rule) => {
      const peer = peerOf(rule);
      const included = reachesOutside(rule)
        ? ''
        : describeIncluded(peer, rule.direction === 'egress' ? 'callee' : 'caller');
      if (included === undefined) return [];
      const proviso = describeProviso({ doubts: rule.doubt === undefined ? [] : [rule.doubt] });
      return {
        call: describeEnds(rule, facts.settings.serviceLabel) + included + proviso,
        ports: describePorts(rule.ports),
        rule: placeOfRule(rule),
      };
    });
  const unread = [...rules, ...isolations].filter(({ origin }) => origin === 'unread');

  const users = indexBy(live, ({ grant }) => findApprovals(grant));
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
  return {
    namespaces,
    outside,
    approvals,
    unreadFiles: unique(unread.map(({ document }) => document.file)),
    unreadApprovals: platform.catalog.flatMap((entry) => entry.approvals?.malformed ?? []).length,
    hasPolicies: network.policies.documents.length > 0,
  };
}

/** What a selector of pods takes in beyond this cluster. Undefined for nothing. */
function describeIncluded(peer: Pods, end: keyof Ends): string | undefined {
  if (includesPods(peer, THE_WORLD)) return ', the world included';
  if (peer.isRemote) return `, with the ${end} in another cluster`;
  return namesClusters(peer) ? `, with the ${end} perhaps in another cluster` : undefined;
}
