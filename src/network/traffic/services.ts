import { hasNetwork } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import { getOrAdd, groupBy, uniqueBy } from '../../base/collections.ts';
import { isAccepted, type GrantEntry } from '../../grant/entry.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { selects, type Party } from '../../grant/parties/party.ts';
import type { Endpoint } from '../hubble/endpoints.ts';
import { GATEWAY, podsOfParty } from '../pods.ts';

/** The services that an endpoint is, the best name first. None when nothing names it. */
export type ServiceLookup = (endpoint: Endpoint) => readonly Party[];

/** Names the pods in a log by the platform's records and by the grants. */
export function serviceLookup(parties: Parties, entries: readonly GrantEntry[]): ServiceLookup {
  const named = entries
    .filter(isAccepted)
    .flatMap(({ grant }) => (hasNetwork(grant) ? [grant.target, grant.subject] : []));
  const byNamespace = groupBy(uniqueBy(named, formatService), (party) => podsOfParty(party).namespace);
  const find: ServiceLookup = ({ kind, namespace, labels }) => {
    const isGateway = kind === 'gateway';
    const granted = (byNamespace.get(isGateway ? GATEWAY : namespace) ?? []).filter(
      (party) => isGateway || selects(party, labels),
    );
    const onRecord = isGateway
      ? parties.services().filter(({ entity }) => entity)
      : parties.identify(namespace, labels);
    // Where the template can be read in two ways, a grant shows which is meant.
    const preferred = parties.hasRecords ? onRecord : granted;
    return preferred.length > 0 ? preferred : [...onRecord, ...granted];
  };
  const known = new Map<Endpoint, readonly Party[]>();
  return (endpoint) => getOrAdd(known, endpoint, () => find(endpoint));
}
