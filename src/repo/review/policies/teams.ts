import { ALL_PODS_NAME } from '../../../api/catalog.ts';
import { coordinatesOf, formatEnvironment, type Service } from '../../../api/service.ts';
import type { Settings } from '../../../api/settings.ts';
import { groupBy, memoize } from '../../../base/collections.ts';
import { MAX_NAME_LENGTH } from '../../../base/schema/metadata.ts';
import { quote } from '../../../base/text.ts';
import { isWhole, readingsOf } from '../../../grant/parties/naming.ts';
import type { Parties } from '../../../grant/parties/parties.ts';
import type { Party } from '../../../grant/parties/party.ts';
import { describePods } from '../../../network/describe.ts';
import { DNS_PORTS, isDnsLookup } from '../../../network/dns.ts';
import { formOfPods } from '../../../network/forms.ts';
import {
  GATEWAY,
  isGoverned,
  keyOfPods,
  labelOf,
  OUTSIDE,
  podsOfParty,
  type Ends,
  type Pods,
} from '../../../network/pods.ts';
import type { Ports } from '../../../network/policies/policy-rule.ts';
import { toName } from '../../../network/workloads/stable-selector.ts';
import { DEFAULT_STAGE } from '../../catalog/draft.ts';

const ADD = 'or pass --add-to-catalog';

/** Whose each namespace is, and which service some pods are. `check` and `import` both ask here, so they agree. */
export class Teams {
  /** The service that the catalog has for Cilium's own Gateway. */
  readonly gateway?: Party;
  private readonly stages: ReadonlySet<string | undefined>;
  private readonly products: ReadonlySet<string>;
  private byPods?: ReadonlyMap<string, readonly Party[]>;
  private readonly readingsOf = memoize((namespace) =>
    namespace.startsWith('kube-')
      ? []
      : readingsOf(this.settings.namespace, namespace.slice(0, MAX_NAME_LENGTH)),
  );

  constructor(
    private readonly parties: Parties,
    private readonly settings: Settings,
  ) {
    const owners = parties.namespaces().flatMap((namespace) => parties.ownersOf(namespace));
    this.stages = new Set([undefined, ...owners.map(({ stage }) => stage)]);
    this.products = new Set(owners.map(({ team, product }) => `${team}/${product}`));
    this.gateway = parties.services().find(({ entity }) => entity === 'ingress');
  }

  /** Whether a call is more than a DNS lookup, and leaves its team for all that is known. */
  needsGrant({ caller, callee }: Ends, ports: Ports, withinTeams = false): boolean {
    if (callee.namespace === GATEWAY || this.isDns(callee, ports)) return false;
    if (withinTeams || caller.namespace === undefined || callee.namespace === undefined) return true;
    if (caller.namespace === callee.namespace) return false;
    const teams = [this.teamsOf(caller.namespace), this.teamsOf(callee.namespace)];
    return teams.some((some) => some.length === 0) || new Set(teams.flat()).size > 1;
  }

  /** It is on record, or is named like a team's in a stage that is in use. So `envoy-gateway-system` is not. */
  isTeamNamespace({ namespace }: Pods): boolean {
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
    return this.isTeamNamespace(pods)
      ? `${namespace} is named like a team's namespace, but is not on record: add its environment, or import with --add-to-catalog`
      : `the namespace ${namespace} is no team's on record: keep this rule, or import with --add-to-catalog`;
  }

  /** The services on record that are exactly these pods. */
  servicesOnRecord(pods: Pods): readonly Party[] {
    this.byPods ??= groupBy(this.parties.services(), (party) => keyOfPods(podsOfParty(party)));
    return this.byPods.get(keyOfPods(pods)) ?? [];
  }

  /** The service that is exactly these pods, or why there is none. */
  serviceOf(pods: Pods): Service | string {
    const { parties, settings } = this;
    const { namespace = '', labels } = pods;
    const listed = this.servicesOnRecord(pods);
    const owners = namespace === OUTSIDE ? listed : parties.ownersOf(namespace);
    const what = namespace === OUTSIDE ? describePods(pods, '') : `namespace ${namespace}`;
    const ambiguous = `${what} is ambiguous: it could be ${owners.map(formatEnvironment).join(' or ')}`;
    // One team may keep several environments in a namespace, and then the service tells them apart.
    const hasRivals = new Set(owners.map(({ team }) => team)).size > 1;
    if (hasRivals || (namespace !== GATEWAY && new Set(listed.map(formatEnvironment)).size > 1))
      return ambiguous;
    if (listed[0]) return listed[0];

    const form = formOfPods(pods);
    if (typeof form === 'string') return form;
    if (!isGoverned(pods))
      return `no service on record is ${describePods(pods, settings.serviceLabel)}${pods.isRemote ? ' of that cluster' : ''}: add one to the catalog, ${ADD}`;
    const [owner] = owners;
    if (!owner) return `the namespace ${quote(namespace)} is not on record: add its environment, ${ADD}`;
    const others = Object.keys(labels).filter((key) => key !== settings.serviceLabel);
    if (others.length > 0)
      return `no service on record is selected by ${others.map(quote).join(', ')}, and a grant would open more pods without it: keep this rule, ${ADD}`;
    const service = labelOf(labels, settings.serviceLabel);
    if (service === undefined)
      return `neither half names a service in ${namespace}: select one by its ${settings.serviceLabel} label, ${ADD}`;
    if (new Set(owners.map(formatEnvironment)).size > 1) return ambiguous;
    const named = coordinatesOf({ ...owner, service });
    const located = parties.locate(named);
    if (!located || keyOfPods(podsOfParty(located)) === keyOfPods(pods)) return named;
    return `the catalog's ${quote(service)} in ${namespace} is other pods than this rule selects: keep this rule, ${ADD}`;
  }

  /** The same, or else a stand-in that has the owner, tier and ceilings of whatever service they would be. */
  nearestService(pods: Pods): Service {
    const service = this.serviceOf(pods);
    if (typeof service !== 'string') return service;
    const name = toName(pods.namespace ?? '') ?? ALL_PODS_NAME;
    const [owner] = [...this.parties.ownersOf(name), ...this.readingsOf(name).filter(isWhole)];
    return coordinatesOf({
      team: name,
      product: name,
      stage: DEFAULT_STAGE,
      ...owner,
      service: ALL_PODS_NAME,
    });
  }

  private isOnRecord(namespace: string): boolean {
    if (namespace === OUTSIDE) return true;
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

  /** A rule for port 53 is for DNS wherever its peer is no team's. */
  private isDns(callee: Pods, ports: Ports): boolean {
    const isPlatforms = callee.namespace === undefined || !this.isOnRecord(callee.namespace);
    const isOnDnsPort = ports.first === ports.last && DNS_PORTS.includes(ports.first);
    return isDnsLookup(callee, ports, this.settings) || (isPlatforms && isOnDnsPort);
  }
}
