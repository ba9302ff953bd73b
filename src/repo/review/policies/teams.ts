import type { Settings } from '../../../api/settings.ts';
import { memoize } from '../../../base/schema/memoize.ts';
import { MAX_NAME_LENGTH } from '../../../base/schema/metadata.ts';
import { quote } from '../../../base/text.ts';
import { readingsOf } from '../../../grant/parties/naming.ts';
import type { Parties } from '../../../grant/parties/parties.ts';
import type { Party } from '../../../grant/parties/party.ts';
import type { Ends } from '../../../network/pods-index.ts';
import { GATEWAY, labelOf, type Pods } from '../../../network/pods.ts';
import type { Ports } from '../../../network/policies/policy-rule.ts';

// Kubernetes, OpenShift and Gardener.
const DNS_PORTS = [53, 5353, 8053];

/** Whose each namespace is. `check` and `import` both ask here, so they agree. */
export class Teams {
  /** The service that the catalog has for Cilium's own Gateway. */
  readonly gateway?: Party;
  private readonly stages: ReadonlySet<string | undefined>;
  private readonly products: ReadonlySet<string>;
  private readonly readingsOf = memoize((namespace) =>
    namespace.startsWith('kube-')
      ? []
      : readingsOf(this.settings.namespace, namespace.slice(0, MAX_NAME_LENGTH)),
  );

  constructor(
    private readonly parties: Parties,
    private readonly settings: Settings,
  ) {
    const namespaces = parties.namespaces();
    const owners = namespaces.flatMap((namespace) => parties.ownersOf(namespace));
    this.stages = new Set([undefined, ...owners.map(({ stage }) => stage)]);
    this.products = new Set(owners.map(({ team, product }) => `${team}/${product}`));
    this.gateway = namespaces
      .flatMap((namespace) => parties.servicesIn(namespace))
      .find(({ entity }) => entity);
  }

  /** Whether a call leaves its team, for all that is known, and is more than a DNS lookup. */
  isCrossing({ caller, callee }: Ends, ports: Ports): boolean {
    if (callee.namespace === GATEWAY || this.isDns(callee, ports)) return false;
    if (caller.namespace === undefined || callee.namespace === undefined) return true;
    if (caller.namespace === callee.namespace) return false;
    const teams = [this.teamsOf(caller.namespace), this.teamsOf(callee.namespace)];
    return teams.some((some) => some.length === 0) || new Set(teams.flat()).size > 1;
  }

  /** It is on record, or is named like a team's in a stage that is in use. So `envoy-gateway-system` is not. */
  isTeams({ namespace }: Pods): boolean {
    if (namespace === undefined || this.isOnRecord(namespace)) return true;
    return this.readingsOf(namespace).some(({ stage }) => !this.parties.hasRecords || this.stages.has(stage));
  }

  /** Why no grant can name an end of this call yet, and what to do. */
  explainUnrecorded({ caller, callee }: Ends): string | undefined {
    const pods = [caller, callee].find(
      ({ namespace }) => namespace !== undefined && !this.isOnRecord(namespace),
    );
    if (!pods) return undefined;
    if (pods.namespace === GATEWAY)
      return "the catalog has no service for Cilium's Gateway: keep this rule, or import with --add-to-catalog";
    const namespace = quote(pods.namespace ?? '');
    return this.isTeams(pods)
      ? `${namespace} is named like a team's namespace, but is not on record: add its environment, or import with --add-to-catalog`
      : `the namespace ${namespace} is no team's on record: keep this rule, or import with --add-to-catalog`;
  }

  private isOnRecord(namespace: string): boolean {
    return namespace === GATEWAY ? this.gateway !== undefined : this.parties.ownersOf(namespace).length > 0;
  }

  /** A namespace such as `red-store-db`, named after a product on record, is that product's team's. */
  private teamsOf(namespace: string): (string | undefined)[] {
    const owners = this.parties.ownersOf(namespace);
    if (owners.length > 0) return owners.map(({ team }) => team);
    return this.readingsOf(namespace)
      .filter(({ team = '', product = '' }) => this.products.has(`${team}/${product}`))
      .map(({ team }) => team);
  }

  private isDns({ namespace, labels }: Pods, { first, last }: Ports): boolean {
    if (first !== last) return labelOf(labels, 'k8s-app') === 'kube-dns';
    const isPlatforms = namespace === undefined || namespace === 'kube-system' || !this.isOnRecord(namespace);
    return DNS_PORTS.includes(first) && (isPlatforms || labelOf(labels, 'k8s-app') === 'kube-dns');
  }
}
