import { groupBy } from '../base/collections.ts';
import { quote } from '../base/text.ts';
import type { Labels } from '../grant/parties/party.ts';
import { getOrAdd } from './pods-index.ts';
import {
  areAlike,
  commonPods,
  keyOfPods,
  labelOf,
  NAMESPACE_KEY,
  NAMESPACE_LABELS,
  openConditions,
  type Condition,
  type LabelLookup,
  type Pods,
} from './pods.ts';
import { onePort, type PolicyRule, type Ports } from './policies/policy-rule.ts';
import { resolvePortName } from './workloads/compare.ts';
import type { Workload } from './workloads/read.ts';

/** Cilium adds these to a pod's identity, so no manifest shows them. */
const ADDED_BY_CILIUM = 'io.cilium.k8s.policy.';

/** What is known of the cluster's pods and namespaces. It settles what selectors alone leave open. */
export class Inventory {
  private readonly byLabel: ReadonlyMap<string, readonly { workload: Workload }[]>;
  private readonly selected = new Map<string, Workload[]>();

  constructor(
    workloads: readonly Workload[],
    private readonly namespaces: ReadonlyMap<string, Labels>,
  ) {
    const filed = workloads
      .filter(({ isOnHostNetwork }) => !isOnHostNetwork)
      .flatMap((workload) =>
        [[], ...Object.entries(workload.podLabels)].map((label) => ({
          key: [workload.namespace, ...label].join(' '),
          workload,
        })),
      );
    this.byLabel = groupBy(filed, ({ key }) => key);
  }

  /** What it depends on whether `selector` selects all of `pods`. Undefined if it selects none of them. */
  doubtsOn(selector: Pods, pods: Pods): string[] | undefined {
    const open = openConditions(selector, pods, this.lookUp(pods.namespace));
    if (!open?.length) return open && [];
    const workloads = this.workloadsOf(pods);
    const verdicts = workloads.map((each) =>
      openConditions(selector, pods, this.lookUp(each.namespace, each)),
    );
    if (workloads.length > 0 && verdicts.every((verdict) => !verdict)) return undefined;
    if (workloads.length > 0 && verdicts.every((verdict) => verdict?.length === 0)) return [];
    return open.map(describeCondition);
  }

  /** The pods that both select. `isLikely` is false where only a pod with unrelated labels would be in both. */
  meet(left: Pods, right: Pods): { pods: Pods; isLikely: boolean } | undefined {
    const common = commonPods(left, right, this.lookUp(left.namespace ?? right.namespace));
    const pods = common && this.settle(common);
    if (!pods) return undefined;
    if (areAlike(left, right) || this.workloadsOf(pods).length > 0) return { pods, isLikely: true };
    const isRefuted = this.workloadsOf(left).length > 0 && this.workloadsOf(right).length > 0;
    return isRefuted ? undefined : { pods, isLikely: false };
  }

  /** The ports that a rule means on these pods. A name that they do not have means none. */
  portsOf({ ports, portName }: PolicyRule, callee: Pods): { ports: Ports; doubt?: string }[] {
    if (portName === undefined) return [{ ports }];
    const workloads = this.workloadsOf(callee);
    const doubt = `which port ${quote(portName)} is`;
    if (workloads.length === 0) return [{ ports, doubt }];
    return ports.protocols.flatMap((protocol) => {
      const numbers = resolvePortName(portName, protocol, workloads);
      const isShared = workloads.every((each) => resolvePortName(portName, protocol, [each]).length === 1);
      return numbers.map((port) => ({
        ports: onePort(port, protocol),
        ...(!(isShared && numbers.length === 1) && { doubt }),
      }));
    });
  }

  /** Without the conditions that all of their workloads meet. Undefined if none of them meets one. */
  private settle(pods: Pods): Pods | undefined {
    const named = { ...pods, conditions: [] };
    const doubts = pods.conditions.map((condition) =>
      this.doubtsOn({ ...named, conditions: [condition] }, named),
    );
    if (doubts.includes(undefined)) return undefined;
    return { ...pods, conditions: pods.conditions.filter((_, index) => doubts[index]?.length) };
  }

  private workloadsOf(pods: Pods): readonly Workload[] {
    if (this.byLabel.size === 0) return [];
    return getOrAdd(this.selected, keyOfPods(pods), () => {
      const key = [pods.namespace, ...(Object.entries(pods.labels)[0] ?? [])].join(' ');
      return (this.byLabel.get(key) ?? [])
        .map(({ workload }) => workload)
        .filter((each) =>
          openConditions(pods, { ...pods, labels: {}, conditions: [] }, this.lookUp(each.namespace, each)),
        );
    });
  }

  private lookUp(namespace: string | undefined, workload?: Workload): LabelLookup {
    const namespaceLabels = this.namespaces.get(namespace ?? '');
    return (key) => {
      if (key.startsWith(NAMESPACE_LABELS))
        return namespaceLabels && (labelOf(namespaceLabels, key.slice(NAMESPACE_LABELS.length)) ?? null);
      if (!workload || key.startsWith(ADDED_BY_CILIUM)) return undefined;
      return labelOf(workload.podLabels, key) ?? null;
    };
  }
}

export function describeCondition({ key }: Condition): string {
  if (key === NAMESPACE_KEY) return "the pods' namespace";
  return key.startsWith(NAMESPACE_LABELS)
    ? `the namespace's label ${quote(key.slice(NAMESPACE_LABELS.length))}`
    : `the pods' label ${quote(key)}`;
}
