import { hasNetwork } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import { getOrAdd, groupBy, uniqueBy } from '../../base/collections.ts';
import { isAccepted, type GrantEntry } from '../../grant/entry.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { selects, type Party } from '../../grant/parties/party.ts';
import type { Endpoint } from '../hubble/peers.ts';
import { GATEWAY, podsOfParty } from '../pods.ts';

/** Which services the pods in a log are, to the platform and to the grants. */
export class EndpointServices {
  private readonly granted: ReadonlyMap<string | undefined, readonly Party[]>;
  private readonly known = new Map<Endpoint, readonly Party[]>();

  constructor(
    private readonly parties: Parties,
    entries: readonly GrantEntry[],
  ) {
    const named = entries
      .filter(isAccepted)
      .flatMap(({ grant }) => (hasNetwork(grant) ? [grant.target, grant.subject] : []));
    this.granted = groupBy(uniqueBy(named, formatService), (party) => podsOfParty(party).namespace);
  }

  /** The best name first. None when nothing names it. */
  of(endpoint: Endpoint): readonly Party[] {
    return getOrAdd(this.known, endpoint, () => {
      const { parties } = this;
      const { kind, namespace, labels } = endpoint;
      const isGateway = kind === 'gateway';
      const granted = (this.granted.get(isGateway ? GATEWAY : namespace) ?? []).filter(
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
}
