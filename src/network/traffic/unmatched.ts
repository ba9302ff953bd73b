import type { Settings } from '../../api/settings.ts';
import { groupBy, indexBy, unique } from '../../base/collections.ts';
import { compareText } from '../../base/text.ts';
import { formatLabels, isWholeNamespace, type Labels } from '../../grant/parties/party.ts';
import { isDnsLookup } from '../dns.ts';
import type { ObservedCall } from '../hubble/observed-calls.ts';
import { isGoverned } from '../pods.ts';
import { onePort } from '../policies/policy-rule.ts';
import { stableSelector } from '../workloads/stable-selector.ts';
import type { FlowAnalysis } from './analysis.ts';

/** Each selector is compared with this many other pods of its namespace at most. */
const MAX_NEIGHBOURS = 200;

/** Pods, or Cilium's Gateway, that no service matches. Their calls are not judged. */
export interface Unmatched {
  /** Only an `allPods` service matches them. Their calls are judged, and one needs a grant that cannot name them. */
  readonly isInAllPods: boolean;
  readonly isGateway: boolean;
  readonly namespace: string;
  /** The labels that would still select them after a release. Undefined when they have none. */
  readonly selector?: Labels;
  /** The connections that they took part in. */
  readonly passed: number;
  readonly blocked: number;
}

export function unmatchedIn(
  calls: readonly ObservedCall[],
  { naming, ungranted }: FlowAnalysis,
  settings: Settings,
): Unmatched[] {
  const { serviceLabel } = settings;
  const grantable = calls.filter(
    ({ destination: { kind, pods }, port, protocol }) =>
      kind !== 'gateway' && !isDnsLookup(pods, onePort(port, protocol), settings),
  );
  const byEndpoint = indexBy(grantable, ({ source, destination }) =>
    unique([source, destination]).filter(({ pods }) => isGoverned(pods)),
  );
  const neighbours = groupBy(byEndpoint.keys(), ({ namespace }) => namespace);
  const found = new Map<string, Unmatched>();
  for (const [endpoint, uses] of byEndpoint) {
    const [service] = naming.servicesOf(endpoint);
    if (service && !(isWholeNamespace(service) && uses.some((call) => ungranted.has(call)))) continue;
    const { kind, namespace, labels } = endpoint;
    const nearby = neighbours.get(namespace)?.slice(0, MAX_NEIGHBOURS) ?? [];
    const nearbyLabels = nearby.map((other) => other.labels);
    const selector = stableSelector(labels, serviceLabel, nearbyLabels);
    const key = `${kind} ${namespace} ${formatLabels(selector ?? {})}`;
    let { passed = 0, blocked = 0 } = found.get(key) ?? {};
    for (const tally of uses.flatMap((call) => [call.bare, ...(call.requests?.values() ?? [])])) {
      passed += tally.passed;
      blocked += tally.blocked;
    }
    const isInAllPods = service !== undefined;
    found.set(key, { isInAllPods, isGateway: kind === 'gateway', namespace, selector, passed, blocked });
  }
  return [...found].sort(([left], [right]) => compareText(left, right)).map(([, each]) => each);
}
