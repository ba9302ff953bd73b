import type { CatalogEntry } from '../../api/catalog.ts';
import type { Environment } from '../../api/environment.ts';
import {
  coordinatesOf,
  formatEnvironment,
  formatService,
  isName,
  sameEnvironment,
  type EnvironmentId,
  type Service,
  type ServiceName,
} from '../../api/service.ts';
import { withEnvironments, type Settings } from '../../api/settings.ts';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import { compareText } from '../../base/text.ts';
import { environmentNames, isWhole, namespaceOf, readingsOf } from './naming.ts';
import { hasHalf, isWholeNamespace, nowhere, selects, toParty, type Labels, type Party } from './party.ts';
import type { Owner, PartyRecords, UnreadableOwner } from './records.ts';

/** Where each service is, and whose each pod is. Nothing else maps between the two. */
export class Parties {
  private readonly environmentsById: ReadonlyMap<string, readonly Environment[]>;
  private readonly environmentsByNamespace: ReadonlyMap<string, readonly Environment[]>;
  private readonly entriesById: ReadonlyMap<string, readonly CatalogEntry[]>;
  private readonly entriesByFormerId: ReadonlyMap<string | undefined, readonly CatalogEntry[]>;
  private readonly entriesByNamespace: ReadonlyMap<string, readonly CatalogEntry[]>;
  private readonly unreadableById: ReadonlyMap<string | undefined, readonly UnreadableOwner[]>;
  private readonly unreadableByNamespace: ReadonlyMap<string | undefined, readonly UnreadableOwner[]>;
  private readonly located = new Map<string, Party | undefined>();
  private readonly servicesByNamespace = new Map<string, Party[]>();

  constructor(
    private readonly settings: Settings,
    { environments = [], catalog = [], unreadable = [] }: PartyRecords = {},
  ) {
    // A customer's environment is in a namespace that we do not know.
    const shared = environments.filter(({ isCustomers }) => !isCustomers);
    this.environmentsById = groupBy(shared, formatEnvironment);
    this.environmentsByNamespace = groupBy(shared, (environment) => namespaceOf(environment, settings));
    this.entriesById = groupBy(catalog, formatEnvironment);
    this.entriesByFormerId = groupBy(catalog, ({ former }) => former && formatEnvironment(former));
    this.entriesByNamespace = groupBy(catalog, ({ namespace }) => namespace);
    this.unreadableById = groupBy(unreadable, ({ id }) => id && formatEnvironment(id));
    this.unreadableByNamespace = groupBy(unreadable, ({ namespace }) => namespace);
  }

  /** False when the template alone places every party, and nothing proves whose a namespace is. */
  get hasRecords(): boolean {
    return this.settings.catalog || this.settings.environments !== undefined;
  }

  /** Of several with these coordinates, the one with the name that the settings give, whatever their order. */
  environmentOf(id: EnvironmentId): Environment | undefined {
    const all = this.environmentsById.get(formatEnvironment(id)) ?? [];
    if (all.length <= 1) return all[0];
    const names = environmentNames(id, withEnvironments(this.settings).environments);
    const sorted = all.toSorted((left, right) => compareText(left.name ?? '', right.name ?? ''));
    return sorted.find(({ name = '' }) => names.includes(name)) ?? sorted[0];
  }

  /** More than one is a conflict. A former name counts only where nothing has it now, as the function asks. */
  entriesOf(id: EnvironmentId): readonly CatalogEntry[] {
    const key = formatEnvironment(id);
    return this.entriesById.get(key) ?? (this.environmentsById.has(key) ? [] : this.entriesByFormerName(id));
  }

  entriesByFormerName(id: EnvironmentId): readonly CatalogEntry[] {
    return this.entriesByFormerId.get(formatEnvironment(id)) ?? [];
  }

  /** The same under its new owner, if this is a former name. */
  renamed<T extends EnvironmentId>(id: T): T {
    const [entry, twin] = this.entriesOf(id);
    if (!entry?.former || twin) return id;
    return { ...id, team: entry.team, product: entry.product, stage: entry.stage };
  }

  /** With the catalog on: a record that cannot be read, and that may be about this party or its namespace. */
  unreadableFor(id: EnvironmentId): UnreadableOwner | undefined {
    if (!this.settings.catalog) return undefined;
    const namespace = this.entriesOf(id)[0]?.namespace ?? namespaceOf(id, this.settings);
    return (this.unreadableById.get(formatEnvironment(id)) ?? this.unreadableByNamespace.get(namespace))?.[0];
  }

  /** With the catalog on, undefined unless one entry or an environment gives it. */
  namespaceOf(id: EnvironmentId): string | undefined {
    if (!this.settings.catalog) return namespaceOf(id, this.settings);
    const [entry, twin] = this.entriesOf(id);
    if (twin ?? this.unreadableFor(id)) return undefined;
    return entry?.namespace ?? (this.environmentOf(id) && namespaceOf(id, this.settings));
  }

  /** The namespaces that have an owner on record. */
  namespaces(): string[] {
    return unique([...this.entriesByNamespace.keys(), ...this.environmentsByNamespace.keys()]);
  }

  /** Its entry first, then the environments. They differ when a template shares it, or when it is contested. */
  ownersOf(namespace: string): readonly Owner[] {
    const entries = this.entriesByNamespace.get(namespace);
    const environments = this.environmentsByNamespace.get(namespace) ?? [];
    if (!entries) return environments;
    const placedHere = entries.flatMap((entry) => this.environmentsById.get(formatEnvironment(entry)) ?? []);
    return unique([...entries, ...placedHere, ...environments]);
  }

  /** The names that its entry and its environment list. */
  servicesOf(id: EnvironmentId): string[] {
    const listed = this.entriesOf(id).flatMap(({ forms }) => [...forms.keys()]);
    return unique([...listed, ...(this.environmentOf(id)?.services ?? [])]);
  }

  /** Undefined where the catalog is on and does not say. It never falls back to the template alone. */
  locate(asked: Service): Party | undefined {
    return getOrAdd(this.located, formatService(asked), () => this.find(asked));
  }

  private find(asked: Service): Party | undefined {
    const namespace = this.namespaceOf(asked);
    if (namespace === undefined) return undefined;
    const [entry] = this.entriesOf(asked);
    const service = this.renamed(asked);
    const form = entry?.forms.get(service.service);
    if (entry && !form && !this.environmentOf(service)) return undefined;
    const { allStages, approvals, former } = entry ?? {};
    return {
      ...toParty(service, namespace, form ?? {}, this.settings),
      ...(allStages && { allStages }),
      ...(approvals && { approvals }),
      ...(former && { former, isByFormerName: !sameEnvironment(service, asked) }),
    };
  }

  /** As `locate`, with a stand-in where that does not say. */
  place(service: Service): Party {
    return this.locate(service) ?? nowhere(service);
  }

  /**
   * The pods that a question about a service means. One that its entry does not list is still among the pods
   * of the entry's `allPods` service, and is taken to have the service label.
   */
  podsMeantBy(service: Service): Party {
    const located = this.locate(service);
    if (located) return located;
    const whole = this.servicesIn(this.namespaceOf(service) ?? '').find(
      (party) => hasHalf(party) && isWholeNamespace(party),
    );
    if (!whole) return nowhere(service);
    const podLabels = { [this.settings.serviceLabel]: service.service };
    return { ...whole, ...coordinatesOf(this.renamed(service)), podLabels, isAssumed: true };
  }

  /** Every service on record. */
  services(): Party[] {
    return this.namespaces().flatMap((namespace) => this.servicesIn(namespace));
  }

  /** The services on record in a namespace, the one with the most labels first. */
  servicesIn(namespace: string): readonly Party[] {
    const known = this.servicesByNamespace.get(namespace);
    if (known) return known;
    const ids = new Map(this.ownersOf(namespace).map((owner) => [formatEnvironment(owner), owner]));
    const services = [...ids.values()]
      .flatMap((id) => this.servicesOf(id).flatMap((service) => this.locate({ ...id, service }) ?? []))
      .filter((party) => party.namespace === namespace)
      .sort((left, right) => Object.keys(right.podLabels).length - Object.keys(left.podLabels).length);
    if (ids.size > 0) this.servicesByNamespace.set(namespace, services);
    return services;
  }

  /**
   * The services that a pod is part of, the one with the most labels first. With nothing on record, there
   * is one for each way to read the namespace by the template.
   */
  identify(namespace: string, labels: Labels): Party[] {
    if (this.hasRecords) return this.servicesIn(namespace).filter((party) => selects(party, labels));
    const service = labels[this.settings.serviceLabel] ?? '';
    const readings = isName(service) ? readingsOf(this.settings.namespace, namespace).filter(isWhole) : [];
    return readings.flatMap((id) => this.locate({ ...id, service }) ?? []);
  }

  /** The services that a name could mean. One that no record lists is taken to be its namespace's owner's. */
  named(name: ServiceName): Service[] {
    if ('team' in name) return [name];
    const { namespace, service } = name;
    if (!this.hasRecords) return this.identify(namespace, { [this.settings.serviceLabel]: service });
    const listed = this.servicesIn(namespace).filter((party) => party.service === service);
    const [owner] = this.ownersOf(namespace).filter((each) => this.namespaceOf(each) === namespace);
    if (listed.length > 0 || !owner) return listed;
    return [{ team: owner.team, product: owner.product, stage: owner.stage, service }];
  }
}
