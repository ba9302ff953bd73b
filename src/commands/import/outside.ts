import { FORBIDDEN_RANGES, MAX_HOSTS } from '../../api/outside.ts';
import { groupBy } from '../../base/collections.ts';
import { normaliseRange, rangesOverlap, subtractRanges } from '../../base/ranges.ts';
import { quote } from '../../base/text.ts';
import { CLUSTER_KEY } from '../../grant/parties/party.ts';
import { formOfPods } from '../../network/forms.ts';
import {
  ADDRESS,
  ANY_NODE,
  includesPods,
  keyOfPods,
  listedIn,
  listing,
  NAMES,
  NODES,
  OUTSIDE,
  type Ends,
  type Pods,
} from '../../network/pods.ts';
import { peerOf, remark, type PolicyRule, type Remark } from '../../network/policies/policy-rule.ts';
import type { RuleMatch, Survey } from '../../repo/review/policies/survey.ts';
import { grantTermsForCall } from '../../repo/review/policies/terms.ts';
import type { AllowedCall } from './allowed-calls.ts';

function outsideEnd({ caller }: Ends): keyof Ends {
  return caller.namespace === OUTSIDE ? 'caller' : 'callee';
}

function exceptionsOf({ conditions }: Pods): string[] {
  return conditions.flatMap(({ operator, values }) => (operator === 'NotIn' ? values : []));
}

/** With no `clusterName`, a grant for the namesakes here would seem to cover such a rule. */
export function explainUnplacedCluster(rule: PolicyRule): string | undefined {
  const { labels, isRemote } = peerOf(rule);
  const cluster = labels[CLUSTER_KEY];
  if (cluster === undefined || isRemote) return undefined;
  return `names the cluster ${quote(cluster)}, which may be this one or another: keep this rule, or set clusterName`;
}

/** The call with a peer that a service can be: all the nodes, or ranges with no exceptions. Or why it cannot have one. */
export function withNameablePeer(match: RuleMatch, { network }: Survey): RuleMatch | string {
  const end = outsideEnd(match);
  const peer = match[end];
  const [range] = listedIn(peer, ADDRESS) ?? [];
  if (range !== undefined) {
    const except = exceptionsOf(peer);
    const unread = except.find((each) => normaliseRange(each) === undefined);
    if (unread !== undefined)
      return `its exception ${quote(unread)} is no range, and a grant would open it: import the rule as it is applied`;
    const ranges = subtractRanges(range, [...except, ...FORBIDDEN_RANGES]);
    const isNameable = ranges.length > 0 && ranges.length <= MAX_HOSTS;
    return isNameable ? { ...match, [end]: listing(ADDRESS, ranges) } : match;
  }
  if (!NODES.some((node) => keyOfPods(node) === keyOfPods(peer))) return match;

  const { decision } = match;
  const own = JSON.stringify(grantTermsForCall(decision, ''));
  const others = NODES.flatMap((node) =>
    network.decideByPort({ ...match, [end]: node, ports: decision.ports }),
  );
  const isNoNarrower = others
    .map((each) => grantTermsForCall(each, ''))
    .every((terms) => JSON.stringify(terms) === own || !('cause' in terms || terms.routes));
  return isNoNarrower
    ? { ...match, [end]: ANY_NODE }
    : 'a grant names all the nodes, and this call is not allowed for both host and remote-node: keep this rule';
}

/** Cilium lets a pod's own node in whatever the policies say. */
export function isFromOwnNode({ direction, caller }: PolicyRule): boolean {
  return direction === 'ingress' && caller.namespace === OUTSIDE && includesPods(NODES[0], caller);
}

export function noteForbiddenRanges(rule: PolicyRule): Remark[] {
  const peer = peerOf(rule);
  const allowed = (listedIn(peer, ADDRESS) ?? []).flatMap((range) =>
    subtractRanges(range, exceptionsOf(peer)),
  );
  const lost = FORBIDDEN_RANGES.filter((each) => allowed.some((range) => rangesOverlap(each, range)));
  return lost.length > 0 ? [remark(rule, 'peer', `read without ${lost.join(', ')}, which is narrower`)] : [];
}

/** The hosts, or the ranges, that one rule lists are one service, unless the catalog has one for each. */
export function joinPeers(calls: readonly AllowedCall[], { teams }: Survey): AllowedCall[] {
  const keyOf = (call: AllowedCall): unknown => {
    const end = outsideEnd(call);
    const [rule] = call.halves;
    const isListed = listedIn(call[end], NAMES) ?? listedIn(call[end], ADDRESS);
    if (!rule || !isListed) return call;
    if (typeof formOfPods(call[end]) === 'string' || teams.servicesOnRecord(call[end]).length > 0)
      return call;
    const list = [rule.document.file, rule.document.lineOf([]), rule.at.peer.slice(0, -1)];
    const pods = keyOfPods(call[end === 'caller' ? 'callee' : 'caller']);
    return JSON.stringify([list, pods, call.port, call.protocol, call.routes]);
  };
  return [...groupBy(calls, keyOf).values()].flatMap((group) => {
    const [first] = group;
    const end = outsideEnd(first);
    const key = listedIn(first[end], NAMES) ? NAMES : ADDRESS;
    const values = group.flatMap((call) => listedIn(call[end], key) ?? []);
    if (group.length === 1 || values.length > MAX_HOSTS) return group;
    return {
      ...first,
      [end]: listing(key, values),
      halves: new Set(group.flatMap(({ halves }) => [...halves])),
    };
  });
}
