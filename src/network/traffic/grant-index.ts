import { hasNetwork, ROLES, type Role } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { isAccepted, type AcceptedEntry, type GrantEntry } from '../../grant/entry.ts';
import { selectorKey, selects, type Party } from '../../grant/parties/party.ts';
import { NearGrants } from '../../repo/plan/near-grants.ts';
import type { Workspace } from '../../repo/workspace.ts';
import type { Endpoint } from '../hubble/peers.ts';

/** Who a peer is, to the platform and to the grants. */
export interface Identity {
  /** The services that it is part of, the best name for it first. None when nothing names it. */
  readonly services: readonly Party[];
  /** The selectors of grants that take it in, as `podsOf` writes them. */
  readonly selectors: readonly string[];
}

/** Finds a call's grants without a scan of them all. They select pods by label, whatever a pod is called. */
export class GrantIndex {
  private readonly byPair: ReadonlyMap<string, readonly AcceptedEntry[]>;
  private readonly partiesByNamespace: ReadonlyMap<string | undefined, readonly Party[]>;
  private readonly identities = new Map<Endpoint, Identity>();
  private nearGrants?: NearGrants;

  constructor(readonly access: Workspace) {
    const accepted = access.entries.filter(isAccepted).filter(({ grant }) => hasNetwork(grant));
    this.byPair = groupBy(
      accepted,
      ({ grant }) => `${selectorKey(grant.subject)} ${selectorKey(grant.target)}`,
    );
    const parties = new Map(
      accepted.flatMap(({ grant }) => ROLES.map((role) => [formatService(grant[role]), grant[role]])),
    );
    this.partiesByNamespace = groupBy(parties.values(), (party) =>
      party.entity ? undefined : party.namespace,
    );
  }

  identify(peer: Endpoint): Identity {
    const identity = this.identities.get(peer) ?? this.findIdentity(peer);
    this.identities.set(peer, identity);
    return identity;
  }

  /** The accepted grants from one peer to another, the one that lasts longest first. */
  between(source: Endpoint, destination: Endpoint): AcceptedEntry[] {
    const targets = this.identify(destination).selectors;
    const lifeOf = ({ grant }: AcceptedEntry): number => grant.expiresAt ?? Number.MAX_SAFE_INTEGER;
    return this.identify(source)
      .selectors.flatMap((subject) =>
        targets.flatMap((target) => this.byPair.get(`${subject} ${target}`) ?? []),
      )
      .sort((left, right) => lifeOf(right) - lifeOf(left));
  }

  /** The grants that could be a near miss. */
  near(call: Record<Role, Party> & { readonly port: number }): readonly GrantEntry[] {
    this.nearGrants ??= new NearGrants(this.access);
    return this.nearGrants.of(call);
  }

  private findIdentity({ kind, namespace, labels }: Endpoint): Identity {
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
    return { services, selectors: [...new Set(granted.map(selectorKey))] };
  }
}
