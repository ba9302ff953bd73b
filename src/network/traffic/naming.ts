import { hasNetwork } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import type { Settings } from '../../api/settings.ts';
import { getOrAdd, groupBy, uniqueBy } from '../../base/collections.ts';
import { printable } from '../../base/text.ts';
import { isAccepted, type GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { selects, type Party } from '../../grant/parties/party.ts';
import { describePods } from '../describe.ts';
import type { Endpoint } from '../hubble/endpoints.ts';
import { podsIn, podsOfParty } from '../pods.ts';
import { stableSelector } from '../workloads/stable-selector.ts';

/** Names the ends of logged calls, by the platform's records and by the grants. */
export class Naming {
  readonly settings: Settings;
  private readonly parties: Parties;
  private readonly granted: ReadonlyMap<string | undefined, readonly Party[]>;
  private readonly services = new Map<Endpoint, readonly Party[]>();
  private readonly names = new Map<Endpoint | Party, string>();

  constructor({ parties, settings }: Facts, entries: readonly GrantEntry[]) {
    const named = entries
      .filter(isAccepted)
      .flatMap(({ grant }) => (hasNetwork(grant) ? [grant.target, grant.subject] : []));
    this.granted = groupBy(uniqueBy(named, formatService), (party) => podsOfParty(party).namespace);
    this.parties = parties;
    this.settings = settings;
  }

  /** The services that an endpoint is, the best name first. None when nothing names it. */
  servicesOf(endpoint: Endpoint): readonly Party[] {
    const { parties } = this;
    const { kind, namespace, labels, pods } = endpoint;
    if (kind === 'outside' || kind === 'remote') return [];
    return getOrAdd(this.services, endpoint, () => {
      const isGateway = kind === 'gateway';
      const granted = (this.granted.get(pods.namespace) ?? []).filter(
        (party) => isGateway || selects(party, labels),
      );
      const onRecord = isGateway
        ? parties.services().filter(({ entity }) => entity)
        : parties.identify(namespace, labels);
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
