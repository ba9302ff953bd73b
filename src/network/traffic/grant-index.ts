import { hasNetwork, ROLES, type Role } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { podsOf, selects, type Party } from '../../grant/parties/party.ts';
import { NearGrants } from '../../repo/plan/near-grants.ts';
import { isAccepted, type AcceptedRecord, type Access, type GrantRecord } from '../../repo/workspace.ts';
import type { Peer } from '../hubble/peers.ts';

/** Who a peer is, to the platform and to the grants. */
export interface Identity {
  /** The services that it is part of, the best name for it first. None when nothing names it. */
  readonly services: readonly Party[];
  /** The selectors of grants that take it in, as `podsOf` writes them. */
  readonly selectors: readonly string[];
}

/** Finds a call's grants without a scan of them all. They select pods by label, whatever a pod is called. */
export class GrantIndex {
  private readonly byPair: ReadonlyMap<string, readonly AcceptedRecord[]>;
  private readonly partiesByNamespace: ReadonlyMap<string | undefined, readonly Party[]>;
  private readonly identities = new Map<Peer, Identity>();
  private nearGrants?: NearGrants;

  constructor(readonly access: Access) {
    const accepted = access.records.filter(isAccepted).filter(({ grant }) => hasNetwork(grant));
    this.byPair = groupBy(accepted, ({ grant }) => `${podsOf(grant.subject)} ${podsOf(grant.target)}`);
    const parties = new Map(
      accepted.flatMap(({ grant }) => ROLES.map((role) => [formatService(grant[role]), grant[role]])),
    );
    this.partiesByNamespace = groupBy(parties.values(), (party) =>
      party.entity ? undefined : party.namespace,
    );
  }

  identify(peer: Peer): Identity {
    const identity = this.identities.get(peer) ?? this.findIdentity(peer);
    this.identities.set(peer, identity);
    return identity;
  }

  /** The accepted grants from one peer to another, the one that lasts longest first. */
  between(source: Peer, destination: Peer): AcceptedRecord[] {
    const targets = this.identify(destination).selectors;
    const lifeOf = ({ grant }: AcceptedRecord): number => grant.expiresAt ?? Number.MAX_SAFE_INTEGER;
    return this.identify(source)
      .selectors.flatMap((subject) =>
        targets.flatMap((target) => this.byPair.get(`${subject} ${target}`) ?? []),
      )
      .sort((left, right) => lifeOf(right) - lifeOf(left));
  }

  /** The grants that could be a near miss. */
  near(call: Record<Role, Party> & { readonly port: number }): readonly GrantRecord[] {
    this.nearGrants ??= new NearGrants(this.access);
    return this.nearGrants.of(call);
  }

  private findIdentity({ kind, namespace, labels }: Peer): Identity {
    const { parties } = this.access.facts;
    const isGateway = kind === 'gateway';
    const granted = isGateway
      ? (this.partiesByNamespace.get(undefined) ?? [])
      : (this.partiesByNamespace.get(namespace) ?? []).filter((party) => selects(party, labels));
    const known = isGateway
      ? parties.namespaces().flatMap((each) => parties.servicesIn(each).filter(({ entity }) => entity))
      : parties.identify(namespace, labels);
    // Where the template can be read in two ways, a grant shows which is meant.
    const preferred = parties.hasRecords ? known : granted;
    const services = preferred.length > 0 ? preferred : [...known, ...granted];
    return { services, selectors: [...new Set(granted.map(podsOf))] };
  }
}
