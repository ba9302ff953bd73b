import { hasNetwork } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import type { Settings } from '../../api/settings.ts';
import { getOrAdd, groupBy, uniqueBy } from '../../base/collections.ts';
import { prefixOf } from '../../base/ranges.ts';
import { printable } from '../../base/text.ts';
import { isAccepted, type GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { isOutside, selects, type Party } from '../../grant/parties/party.ts';
import { describePods } from '../describe.ts';
import type { Endpoint } from '../hubble/endpoints.ts';
import { PodsIndex } from '../pods-index.ts';
import { includesPods, podsIn, podsOfParty } from '../pods.ts';
import { stableSelector } from '../workloads/stable-selector.ts';

/** Names the ends of logged calls, by the platform's records and by the grants. */
export class Naming {
  readonly settings: Settings;
  private readonly parties: Parties;
  private readonly granted: ReadonlyMap<string | undefined, readonly Party[]>;
  /** The services that are outside, or in another cluster. */
  private readonly away: PodsIndex<Party>;
  private readonly services = new Map<Endpoint, readonly Party[]>();
  private readonly names = new Map<Endpoint | Party, string>();

  constructor({ parties, settings }: Facts, entries: readonly GrantEntry[]) {
    const named = entries
      .filter(isAccepted)
      .flatMap(({ grant }) => (hasNetwork(grant) ? [grant.target, grant.subject] : []));
    this.granted = groupBy(uniqueBy(named, formatService), (party) => podsOfParty(party).namespace);
    const away = settings.catalog
      ? parties.services().filter((party) => isOutside(party) || party.isRemote)
      : [];
    this.away = new PodsIndex(podsOfParty, away);
    this.parties = parties;
    this.settings = settings;
  }

  /** The services that an endpoint is, the best name first. None when nothing names it. */
  servicesOf(endpoint: Endpoint): readonly Party[] {
    const { parties } = this;
    const { kind, namespace, pods } = endpoint;
    return getOrAdd(this.services, endpoint, () => {
      if (kind === 'outside' || kind === 'remote')
        return this.away
          .near(pods)
          .flat()
          .filter((party) => includesPods(podsOfParty(party), pods))
          .sort(byNarrowest);
      const isGateway = kind === 'gateway';
      const granted = (this.granted.get(pods.namespace) ?? []).filter(
        (party) => isGateway || selects(party, pods.labels),
      );
      const onRecord = isGateway
        ? parties.services().filter(({ entity }) => entity === 'ingress')
        : parties.identify(namespace, pods.labels);
      // Where the template can be read in two ways, a grant shows which is meant.
      const preferred = parties.hasRecords ? onRecord : granted;
      return preferred.length > 0 ? preferred : [...onRecord, ...granted];
    });
  }

  /** An end in words: its service, or else what it is. */
  nameOf(endpoint: Endpoint, service: Party | undefined): string {
    return getOrAdd(this.names, service ?? endpoint, () => {
      if (service) return formatService(service);
      const { kind, namespace, labels, cluster = '', pods } = endpoint;
      const { serviceLabel } = this.settings;
      const isPod = kind === 'pod' || kind === 'remote';
      const name = describePods(
        isPod ? podsIn(namespace, stableSelector(labels, serviceLabel)) : pods,
        serviceLabel,
      );
      return kind === 'remote' ? `${name} of cluster ${printable(cluster)}` : name;
    });
  }
}

/** A host, then a wildcard, the API server, the nodes, the smallest range and the world. Of pods, those with most labels. */
function byNarrowest(left: Party, right: Party): number {
  const widthOf = ({ hosts, cidrs, entity, podLabels }: Party): number => {
    if (hosts) return Number(hosts.some((host) => host.includes('*')));
    if (cidrs) return 200 - Math.min(...cidrs.map(prefixOf));
    return entity
      ? { 'kube-apiserver': 2, nodes: 3, ingress: 4, world: 300 }[entity]
      : -Object.keys(podLabels).length;
  };
  return widthOf(left) - widthOf(right);
}
