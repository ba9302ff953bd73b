import { catalogFile } from '../../api/catalog.ts';
import { MAX_HOSTS, OUTSIDE_ENTRY } from '../../api/outside.ts';
import type { EnvironmentId } from '../../api/service.ts';
import type { Settings } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { compareText } from '../../base/text.ts';
import { readingsOf } from '../../grant/parties/naming.ts';
import { CLUSTER_KEY, formatLabels, isWholeNamespace, type Labels } from '../../grant/parties/party.ts';
import { fileOf, isEntry } from '../../grant/parties/records.ts';
import { isDnsLookup } from '../../network/dns.ts';
import type { ObservedCall } from '../../network/hubble/observed-calls.ts';
import { isGoverned } from '../../network/pods.ts';
import { onePort } from '../../network/policies/policy-rule.ts';
import { outsideEndOf, type FlowAnalysis } from '../../network/traffic/analysis.ts';
import { formForPeer } from '../../network/forms.ts';
import { stableSelector } from '../../network/workloads/stable-selector.ts';
import { CatalogDraft, type WantedService } from '../../repo/catalog/draft.ts';
import { entryText, servicesText } from '../../repo/catalog/text.ts';
import { readPlatform } from '../../repo/platform.ts';
import type { Workspace } from '../../repo/workspace.ts';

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

/** What to put in one catalog file: a whole entry, or with `isAddition`, lines for its `spec.services`. */
export interface CatalogAdvice {
  readonly namespace: string;
  readonly file: string;
  readonly text: string;
  readonly isAddition: boolean;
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
  const byEndpoint = groupBy(
    grantable.flatMap((call) =>
      unique([call.source, call.destination])
        .filter(({ pods }) => isGoverned(pods))
        .map((endpoint) => ({ endpoint, call })),
    ),
    ({ endpoint }) => endpoint,
  );
  const neighbours = groupBy(byEndpoint.keys(), ({ namespace }) => namespace);
  const found = new Map<string, Unmatched>();
  for (const [endpoint, uses] of byEndpoint) {
    const [service] = naming.servicesOf(endpoint);
    if (service && !(isWholeNamespace(service) && uses.some(({ call }) => ungranted.has(call)))) continue;
    const { kind, namespace, labels } = endpoint;
    const nearby = neighbours.get(namespace)?.slice(0, MAX_NEIGHBOURS) ?? [];
    const nearbyLabels = nearby.map((other) => other.labels);
    const selector = stableSelector(labels, serviceLabel, nearbyLabels);
    const key = `${kind} ${namespace} ${formatLabels(selector ?? {})}`;
    let { passed = 0, blocked = 0 } = found.get(key) ?? {};
    for (const tally of uses.flatMap(({ call }) => [call.bare, ...(call.requests?.values() ?? [])])) {
      passed += tally.passed;
      blocked += tally.blocked;
    }
    const isInAllPods = service !== undefined;
    found.set(key, { isInAllPods, isGateway: kind === 'gateway', namespace, selector, passed, blocked });
  }
  return [...found].sort(([left], [right]) => compareText(left, right)).map(([, each]) => each);
}

/** The services for the peers outside, and in other clusters, of calls that passed and that nothing allows. */
function wantedOutside({ passed }: FlowAnalysis, settings: Settings): WantedService[] {
  const unnamed = passed.flatMap((call) => {
    const end = outsideEndOf(call);
    const party = end === 'caller' ? call.subject : call.target;
    // No grant is drafted to the world, so a callee needs a narrower name.
    const isNamed = party && !(end === 'callee' && party.entity === 'world');
    if (!end || isNamed || call.isAllowed || call.isDns || call.mayBeReply) return [];
    const { namespace = '', labels, isRemote } = call[end];
    const podLabels = isRemote ? stableSelector(labels, settings.serviceLabel) : undefined;
    const pods = podLabels
      ? { podLabels, cluster: labels[CLUSTER_KEY] }
      : formForPeer(call[end], end === 'caller' ? 'ingress' : 'egress', settings);
    return pods ? { call, namespace: isRemote ? namespace : OUTSIDE_ENTRY, pods } : [];
  });
  // The addresses that one caller reaches on one port are likely one service.
  const alike = groupBy(unnamed, ({ call, namespace, pods }) =>
    pods.cidrs ? `${call.from} ${call.port}` : namespace + JSON.stringify(pods),
  );
  return [...alike.values()].flatMap((group) => {
    const [{ namespace, pods }] = group;
    const cidrs = unique(group.flatMap((each) => each.pods.cidrs ?? [])).sort();
    return cidrs.length > MAX_HOSTS ? [] : { namespace, pods: pods.cidrs ? { cidrs } : pods };
  });
}

/** The entries that would name them, by the same rule as the `catalog` command. */
export function adviseCatalog(
  unmatched: readonly Unmatched[],
  analysis: FlowAnalysis,
  { platform, repository }: Workspace,
): CatalogAdvice[] {
  const ownerOf = (namespace: string): Partial<EnvironmentId> | undefined =>
    platform.parties.hasRecords ? undefined : readingsOf(platform.settings.namespace, namespace)[0];
  const wanted = unmatched.flatMap(({ namespace, selector }): WantedService[] =>
    selector ? [{ namespace, pods: { podLabels: selector }, owner: ownerOf(namespace) }] : [],
  );
  wanted.push(...wantedOutside(analysis, platform.settings));
  if (wanted.length === 0) return [];
  // A draft needs the catalog on: with it off, the template claims every name.
  const settings = { ...platform.settings, catalog: true };
  // An entry that is saved is not proposed again, even while the catalog is off.
  const withCatalog = platform.settings.catalog ? platform : readPlatform(repository, settings);
  const { parties } = withCatalog;
  const draft = new CatalogDraft(withCatalog, []);
  for (const each of wanted) if (each.pods.podLabels ?? !draft.find(each)) draft.add(each);
  return draft.added().map((addition) => {
    const { namespace } = addition;
    const services = Object.fromEntries(addition.services);
    const entry = parties.ownersOf(namespace).find(isEntry);
    if (entry) return { namespace, file: fileOf(entry), text: servicesText(services), isAddition: true };
    const text = entryText(platform.settings.apiGroup, addition, services);
    return { namespace, file: catalogFile(namespace), text, isAddition: false };
  });
}
