import { getOrAdd, groupBy, indexBy, unique } from '../base/collections.ts';
import { quote } from '../base/text.ts';
import { ACCOUNT_KEY, CILIUM_LABELS, CLUSTER_KEY, hasLabels, type Labels } from '../grant/parties/party.ts';
import { behaves, TOPOLOGY_LABELS, versionDoubt, type Cilium } from './cilium.ts';
import {
  ADDRESS,
  areAlike,
  commonPods,
  equals,
  includesPods,
  keyOfPods,
  labelOf,
  NAMES,
  NAMESPACE_KEY,
  NAMESPACE_LABELS,
  openConditions,
  podsIn,
  type Condition,
  type LabelLookup,
  type Pods,
} from './pods.ts';
import { onePort, type PolicyRule, type Ports } from './policies/policy-rule.ts';
import { identityOf, resolvePort } from './workloads/compare.ts';
import type { Exposure } from './workloads/exposures.ts';
import type { Workload } from './workloads/read.ts';

/** A workload's pods, or those in a log. */
export interface KnownPods extends Pick<
  Workload,
  'namespace' | 'podLabels' | 'ports' | 'isOnHostNetwork' | 'serviceAccount'
> {
  /** A log shows that these pods exist, and never that no others do. */
  readonly isLogged?: boolean;
}

/** What is known of the cluster's pods and namespaces. It settles what selectors alone leave open. */
export class Inventory {
  private byLabel?: ReadonlyMap<string, readonly KnownPods[]>;
  private readonly onHostNetwork: ReadonlyMap<string | undefined, readonly KnownPods[]>;
  private readonly portNumbers = new Map<string, number[]>();
  private readonly places = new Map<string, Pods[]>();
  private readonly selected = new Map<string, KnownPods[]>();

  constructor(
    readonly workloads: readonly KnownPods[],
    private readonly namespaces: ReadonlyMap<string, Labels>,
    readonly exposures: ReadonlyMap<string | undefined, readonly Exposure[]>,
    readonly cilium: Cilium,
  ) {
    this.onHostNetwork = groupBy(
      workloads.filter(({ isOnHostNetwork }) => isOnHostNetwork),
      ({ namespace }) => namespace,
    );
  }

  /** What it depends on whether `selector` selects all of `pods`. Undefined if it selects none of them. */
  doubtsOn(selector: Pods, pods: Pods): string[] | undefined {
    const open = openConditions(selector, pods, this.lookUp(pods.namespace));
    if (!open?.length) return open && [];
    const workloads = pods.hasAllLabels ? [] : this.workloadsOf(pods);
    const verdicts = workloads.map((each) =>
      openConditions(selector, pods, this.lookUp(each.namespace, each)),
    );
    if (workloads.length > 0 && verdicts.every((verdict) => !verdict)) return undefined;
    if (workloads.length > 0 && verdicts.every((verdict) => verdict?.length === 0)) return [];
    return open.map(describeCondition);
  }

  surelySelects(selector: Pods, pods: Pods): boolean {
    return this.doubtsOn(selector, pods)?.length === 0;
  }

  /** The pods that both select. `isLikely` is false where only a pod with unrelated labels would be in both. */
  meet(left: Pods, right: Pods): { pods: Pods; isLikely: boolean } | undefined {
    const common = commonPods(left, right, this.lookUp(left.namespace ?? right.namespace));
    const pods = common && this.settle(common);
    if (!pods) return undefined;
    if (areAlike(left, right) || this.workloadsOf(pods).length > 0) return { pods, isLikely: true };
    const isRefuted = [left, right].some((each) => this.workloadsOf(each).length > 0);
    return isRefuted ? undefined : { pods, isLikely: false };
  }

  /** A selector for any namespace, in each one that its labels are known to find. */
  placesOf(pods: Pods): Pods[] {
    const keys = [...Object.keys(pods.labels), ...pods.conditions.map(({ key }) => key)];
    if (pods.namespace !== undefined || keys.length === 0) return [pods];
    const isByNamespace = keys.some((key) => key.startsWith(NAMESPACE_LABELS));
    return getOrAdd(this.places, keyOfPods(pods), () =>
      (isByNamespace ? [...this.namespaces.keys()] : unique(this.workloads.map(({ namespace }) => namespace)))
        .flatMap((namespace) => commonPods(pods, podsIn(namespace)) ?? [])
        .flatMap((each) => this.settle(each) ?? [])
        .filter((each) => isByNamespace || this.workloadsOf(each).length > 0),
    );
  }

  /** Whether some pod is certainly in both: one holds the other, or a workload has the labels of both. */
  overlaps(left: Pods, right: Pods): boolean {
    if (includesPods(left, right) || includesPods(right, left)) return true;
    const common = commonPods(left, right);
    return common !== undefined && this.knownAmong(common).length > 0;
  }

  /** Whether a route's proxy may run in this namespace, for all that the workloads show. */
  mayHoldProxy(namespace: string | undefined, { gatewayNamespaces }: Exposure): boolean {
    if (namespace === undefined || gatewayNamespaces?.includes(namespace)) return true;
    const isPublic = this.exposures.get(namespace)?.some((each) => !each.gatewayNamespaces) ?? false;
    return isPublic || this.workloadsOf(podsIn(namespace)).length === 0;
  }

  /** Whether all that is known of these pods runs on the host network, where Cilium takes them for their node. */
  areNodes(pods: Pods): boolean {
    const onHost = pods.hasAllLabels ? undefined : this.onHostNetwork.get(pods.namespace);
    return (onHost?.some((each) => this.isAmong(each, pods)) ?? false) && this.knownAmong(pods).length === 0;
  }

  /** The ports that these pods' containers declare. */
  declaredPorts(pods: Pods): Workload['ports'] {
    return this.workloadsOf(pods).flatMap(({ ports }) => ports);
  }

  /** The ports that a rule means on these pods. A name that they do not have means none. */
  portsOf({ ports, portName, direction }: PolicyRule, callee: Pods): { ports: Ports; doubt?: string }[] {
    if (portName === undefined) return [{ ports }];
    const workloads = callee.hasAllLabels ? this.workloadsBehind(callee) : this.workloadsOf(callee);
    const unknownPort = `which port ${quote(portName)} is`;
    if (workloads.length === 0) return [{ ports, doubt: unknownPort }];
    const isByPeer = direction === 'ingress' || behaves(this.cilium, 'peerPortNames');
    return ports.protocols.flatMap((protocol) => {
      const numbersIn = (all: readonly KnownPods[]): number[] =>
        resolvePort(
          portName,
          protocol,
          all.map((each) => ({ ports: each.ports.filter(({ isOfSidecar }) => !isOfSidecar) })),
        );
      const own = isByPeer === false ? [] : numbersIn(workloads);
      // Where the name is looked up in all pods, it means nothing unless they agree.
      const all = isByPeer
        ? []
        : getOrAdd(this.portNumbers, `${portName} ${protocol}`, () => numbersIn(this.workloads));
      const agreed = all.length === 1 ? all : [];
      const isShared = own.length === 1 && workloads.every((each) => numbersIn([each]).length === 1);
      const doubtOn = (port: number): string | undefined => {
        if (isByPeer === undefined && own.includes(port) !== agreed.includes(port))
          return `${versionDoubt('peerPortNames')}, since the pods disagree on ${unknownPort}`;
        return isShared || isByPeer === false ? undefined : unknownPort;
      };
      return unique([...own, ...agreed]).map((port) => ({
        ports: onePort(port, protocol),
        doubt: doubtOn(port),
      }));
    });
  }

  /** Without the conditions that all of their workloads meet. Undefined if none of them meets one. */
  private settle(given: Pods): Pods | undefined {
    const isOfKnownNamespace = (key: string): boolean =>
      key.startsWith(NAMESPACE_LABELS) && this.namespaces.has(given.namespace ?? '');
    const labels = Object.entries(given.labels);
    const pods = {
      ...given,
      labels: Object.fromEntries(labels.filter(([key]) => !isOfKnownNamespace(key))),
      conditions: [
        ...given.conditions,
        ...labels.filter(([key]) => isOfKnownNamespace(key)).map(([key, value]) => equals(key, value)),
      ],
    };
    const named = { ...pods, conditions: [] };
    const doubts = pods.conditions.map((condition) =>
      this.doubtsOn({ ...named, conditions: [condition] }, named),
    );
    if (doubts.includes(undefined)) return undefined;
    return { ...pods, conditions: pods.conditions.filter((_, index) => doubts[index]?.length) };
  }

  /** A pod in a log has its workload's labels, and more. */
  private workloadsBehind({ namespace, labels }: Pods): readonly KnownPods[] {
    return this.workloadsOf(podsIn(namespace)).filter(({ podLabels }) => hasLabels(labels, podLabels));
  }

  private workloadsOf(pods: Pods): readonly KnownPods[] {
    return this.knownAmong(pods).filter(({ isLogged }) => !isLogged);
  }

  private knownAmong(pods: Pods): readonly KnownPods[] {
    if (this.workloads.length === 0) return [];
    const byLabel = (this.byLabel ??= indexByLabel(this.workloads));
    return getOrAdd(this.selected, keyOfPods(pods), () =>
      [[], ...Object.entries(pods.labels).filter(([key]) => key !== CLUSTER_KEY)]
        .map((label) => byLabel.get([pods.namespace, ...label].join(' ')) ?? [])
        .reduce((fewest, some) => (some.length < fewest.length ? some : fewest))
        .filter((each) => this.isAmong(each, pods)),
    );
  }

  private isAmong(workload: KnownPods, pods: Pods): boolean {
    const lookUp = this.lookUp(workload.namespace, workload);
    return openConditions(pods, { ...pods, labels: {}, conditions: [] }, lookUp) !== undefined;
  }

  private lookUp(namespace: string | undefined, workload?: KnownPods): LabelLookup {
    const namespaceLabels = this.namespaces.get(namespace ?? '');
    return (key) => {
      if (key.startsWith(NAMESPACE_LABELS))
        return namespaceLabels && (labelOf(namespaceLabels, key.slice(NAMESPACE_LABELS.length)) ?? null);
      if (key === CLUSTER_KEY) return this.cilium.clusterName;
      const isDropped = key.startsWith(TOPOLOGY_LABELS) && behaves(this.cilium, 'noTopologyLabels');
      if (isDropped) return null;
      if (!workload) return undefined;
      if (key === ACCOUNT_KEY && (workload.serviceAccount ?? !workload.isLogged))
        return identityOf(workload)[key];
      if (key.startsWith(CILIUM_LABELS)) return undefined;
      const value = labelOf(workload.podLabels, key) ?? null;
      return isDropped === undefined && value !== null ? undefined : value;
    };
  }
}

export function describeCondition({ key }: Condition): string {
  if (key === NAMESPACE_KEY) return "the pods' namespace";
  if (key === CLUSTER_KEY) return 'which clusters the rule is for';
  if (key === ACCOUNT_KEY) return "the pods' service account";
  if (key.startsWith(TOPOLOGY_LABELS))
    return `the pods' label ${quote(key)}, and ${versionDoubt('noTopologyLabels')}`;
  if (key === ADDRESS || key === NAMES) return `the peer's ${key === ADDRESS ? 'address' : 'DNS name'}`;
  return key.startsWith(NAMESPACE_LABELS)
    ? `the namespace's label ${quote(key.slice(NAMESPACE_LABELS.length))}`
    : `the pods' label ${quote(key)}`;
}

/** Under its namespace alone, and under that with each of its labels. */
function indexByLabel(workloads: readonly KnownPods[]): Map<string, KnownPods[]> {
  return indexBy(
    workloads.filter(({ isOnHostNetwork }) => !isOnHostNetwork),
    (each) => [[], ...Object.entries(identityOf(each))].map((label) => [each.namespace, ...label].join(' ')),
  );
}
