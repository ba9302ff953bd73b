import type { SourceDocument } from '../base/source.ts';
import { textAt } from '../base/value.ts';
import { GATEWAY, type Pods } from './pods.ts';
import { CLUSTERWIDE_KIND } from './policies/cilium-policy.ts';
import type { Policies } from './policies/read.ts';

const EVERY_NAMESPACE = '*';

/** The namespaces whose policies an input shows. Other manifests say nothing about where those are kept. */
export class PolicyCoverage {
  private readonly seen = new Set<string | undefined>([GATEWAY]);
  private readonly faulty = new Map<string | undefined, SourceDocument>();

  constructor({ documents, faults }: Policies) {
    const atFault = new Set(faults.flatMap(({ about }) => about));
    for (const document of documents) {
      const isClusterwide = textAt(document.value, 'kind') === CLUSTERWIDE_KIND;
      const namespace = isClusterwide ? EVERY_NAMESPACE : textAt(document.value, 'metadata', 'namespace');
      if (namespace === undefined) continue;
      if (atFault.has(document)) this.faulty.set(namespace, document);
      else this.seen.add(namespace);
    }
  }

  has({ namespace }: Pods): boolean {
    return this.seen.has(namespace);
  }

  faultyPolicyFor({ namespace }: Pods): SourceDocument | undefined {
    return this.faulty.get(namespace) ?? this.faulty.get(EVERY_NAMESPACE);
  }
}
