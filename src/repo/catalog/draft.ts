import { ALL_PODS_NAME, MAX_SERVICES, type ServiceForm } from '../../api/catalog.ts';
import { OUTSIDE_ENTRY } from '../../api/outside.ts';
import {
  formatEnvironment,
  formatService,
  isName,
  sameEnvironment,
  type EnvironmentId,
} from '../../api/service.ts';
import { getOrAdd, uniqueBy } from '../../base/collections.ts';
import { quote } from '../../base/text.ts';
import { shorten } from '../../grant/parties/naming.ts';
import { selectorKey, toForm, toParty, type Party } from '../../grant/parties/party.ts';
import { fileOf, isEntry } from '../../grant/parties/records.ts';
import { isRegulated, rivalIn } from '../../grant/rules/ownership.ts';
import { serviceNameOf, toName } from '../../network/workloads/stable-selector.ts';
import type { Platform } from '../platform.ts';

export const DEFAULT_STAGE = 'prod';
const ENTITY_NAMES = {
  ingress: 'gateway',
  world: 'internet',
  'kube-apiserver': 'kubernetes',
  nodes: 'nodes',
};

export interface WantedService {
  readonly namespace: string;
  /** Never the empty form. */
  readonly pods: ServiceForm;
  /** The default comes from `pods`. A name that stands for other pods gets a number. */
  readonly name?: string;
  /** Whose the namespace is, if no entry or environment says. The rest is the namespace's own name. */
  readonly owner?: Partial<EnvironmentId>;
}

/** The services that one entry gains. */
export interface Addition extends EnvironmentId {
  readonly namespace: string;
  readonly services: Map<string, ServiceForm>;
  /** It has no entry yet. */
  readonly isNew: boolean;
  /** These count only for a new entry. */
  readonly tier?: string;
  allStages?: boolean;
  /** It is written even with no service, for its owner's sake. */
  mayBeEmpty?: boolean;
}

/** A catalog as it grows. It only adds: no namespace changes its owner, and no name in use its pods. */
export class CatalogDraft {
  readonly notes = new Set<string>();
  /** By namespace: the note that says why its services, or some, were not added. */
  readonly leftOut = new Map<string, string>();
  private readonly additions = new Map<string, Addition | undefined>();
  private readonly newNamespaces = new Map<string, string>();
  private readonly byPods = new Map<string, Party>();
  /** A name that only an environment lists is not among these, so an entry may say which pods it is. */
  private readonly inUse = new Map<string, Party>();

  /** `platform` has the catalog on, and `granted` are the parties that grants name. */
  constructor(
    readonly platform: Platform,
    granted: readonly Party[],
    private readonly stage = DEFAULT_STAGE,
  ) {
    const { parties } = platform;
    for (const party of granted) this.inUse.set(formatService(party), party);
    for (const party of parties.services()) {
      if (this.isInEntry(party)) this.inUse.set(formatService(party), party);
      const isBetter = !this.byPods.has(selectorKey(party)) || this.inUse.has(formatService(party));
      if (isName(party.service) && isBetter) this.byPods.set(selectorKey(party), party);
    }
  }

  added(): Addition[] {
    return [...this.additions.values()].flatMap((each) =>
      each && (each.services.size > 0 || each.mayBeEmpty) ? each : [],
    );
  }

  /** Those on record, and those added so far. */
  servicesIn(namespace: string): Party[] {
    const entry = this.additions.get(namespace);
    const added = [...(entry?.services.keys() ?? [])].flatMap(
      (service) => (entry && this.inUse.get(formatService({ ...entry, service }))) ?? [],
    );
    const recorded = this.platform.parties.servicesIn(namespace).filter(({ service }) => isName(service));
    return uniqueBy([...recorded, ...added], formatService);
  }

  /** The service on record that is exactly these pods. Its name is then reserved for them. */
  find(wanted: WantedService): Party | undefined {
    const party = this.byPods.get(
      selectorKey(this.partyOf({ team: '', product: '', stage: '' }, '', wanted)),
    );
    if (party) this.inUse.set(formatService(party), party);
    return party;
  }

  /** What the name of a wanted service already stands for. */
  namesakeOf(wanted: WantedService): Party | undefined {
    const entry = this.entryFor(wanted.namespace, wanted.owner);
    return entry && this.inUse.get(formatService({ ...entry, service: this.nameOf(wanted) }));
  }

  /** Undefined, with a note, where it cannot be added. */
  add(wanted: WantedService): Party | undefined {
    const entry = this.entryFor(wanted.namespace, wanted.owner);
    if (!entry) return undefined;
    const name = this.nameOf(wanted);
    for (let number = 1; ; number++) {
      const party = this.partyOf(entry, number === 1 ? name : shorten(`${name}-${number}`), wanted);
      const namesake = this.inUse.get(formatService(party));
      if (!namesake || selectorKey(namesake) === selectorKey(party))
        return this.list(party) ? party : undefined;
    }
  }

  /** Puts a service in its namespace's entry as it is. False if that entry is another's, or full. */
  list(party: Party): boolean {
    const entry = this.entryFor(party.namespace, party);
    if (!entry || !sameEnvironment(entry, party)) return false;
    if (this.isInEntry(party) || entry.services.has(party.service)) return true;
    if (entry.services.size + (this.platform.parties.entriesOf(entry)[0]?.forms.size ?? 0) >= MAX_SERVICES) {
      const why = `is at the limit of ${MAX_SERVICES} services, so some are left out: remove those that no grant names`;
      this.leaveOut(party.namespace, `${party.namespace} ${why}`);
      return false;
    }
    entry.services.set(party.service, toForm(party, this.platform.settings));
    this.inUse.set(formatService(party), party);
    if (!this.byPods.has(selectorKey(party))) this.byPods.set(selectorKey(party), party);
    return true;
  }

  /** Whose the namespace is, or will be. */
  entryFor(namespace: string, owner: Partial<EnvironmentId> = {}): Addition | undefined {
    return getOrAdd(this.additions, namespace, () => {
      const id = this.chooseOwner(namespace, owner);
      if (!id) return undefined;
      this.newNamespaces.set(formatEnvironment(id), namespace);
      const { team, product, stage } = id;
      const isNew = !this.platform.parties.ownersOf(namespace).some(isEntry);
      return {
        team,
        product,
        stage,
        namespace,
        isNew,
        tier: this.regulatedTierOf(id),
        allStages: namespace === OUTSIDE_ENTRY,
        services: new Map(),
      };
    });
  }

  private leaveOut(namespace: string, note: string): void {
    this.notes.add(note);
    this.leftOut.set(namespace, note);
  }

  private chooseOwner(namespace: string, given: Partial<EnvironmentId>): EnvironmentId | undefined {
    if (!isName(namespace)) {
      const note = `${quote(namespace)} is left out, because no namespace can have that name: correct it`;
      this.leaveOut(namespace, note);
      return undefined;
    }
    const { parties, settings } = this.platform;
    const owners = parties.ownersOf(namespace);
    const [first] = owners;
    if (!first) return this.freeId(namespace, given);
    const owner = owners.find((each) => isEntry(each) || parties.namespaceOf(each) === namespace);
    const obstacle = owner ? rivalIn(namespace, owner, parties, settings) : first;
    if (!obstacle) return owner;
    const note = `${namespace} is left out, because ${fileOf(obstacle)} also claims it for ${formatEnvironment(obstacle)}: settle whose it is first`;
    this.leaveOut(namespace, note);
    return undefined;
  }

  /** A team, product and stage mean one namespace, so a second one that asks for them gets its own name as the product. */
  private freeId(namespace: string, given: Partial<EnvironmentId>): EnvironmentId {
    const { parties } = this.platform;
    const holderOf = (id: EnvironmentId): string | undefined =>
      this.newNamespaces.get(formatEnvironment(id)) ??
      parties.entriesOf(id)[0]?.namespace ??
      parties.namespaceOf(id);
    const { team = namespace, product = namespace, stage = this.stage } = given;
    const asked = { team, product, stage };
    const holder = holderOf(asked);
    if (holder === undefined) return asked;
    let id = { ...asked, product: namespace };
    for (let number = 2; holderOf(id) !== undefined; number++)
      id = { ...asked, product: shorten(`${namespace}-${number}`) };
    this.notes.add(
      `${namespace} is entered as ${formatEnvironment(id)}, because ${formatEnvironment(asked)} already means the namespace ${holder}`,
    );
    return id;
  }

  /** An entry outlives its environment, and must not leave a regulated namespace open to grants then. */
  private regulatedTierOf(id: EnvironmentId): string | undefined {
    const { parties, settings } = this.platform;
    const tier = parties.environmentOf(id)?.tier.trim();
    return tier !== undefined && isRegulated(tier, settings.environments ?? settings) ? tier : undefined;
  }

  private isInEntry(party: Party): boolean {
    return this.platform.parties.entriesOf(party).some(({ forms }) => forms.has(party.service));
  }

  private nameOf({ name, pods }: WantedService): string {
    if (name !== undefined && isName(name)) return name;
    const { entity, hosts = [], cidrs = [], podLabels, serviceAccount, cluster } = pods;
    const [first] = [...hosts, ...cidrs];
    if (entity) return ENTITY_NAMES[entity];
    if (cidrs.length > 2) return 'addresses';
    if (first !== undefined)
      return toName(first.replace(/^(?=[\d:])/, 'net-').replace(/\/(32|128)$/, '')) ?? OUTSIDE_ENTRY;
    const own = podLabels
      ? serviceNameOf(podLabels, this.platform.settings.serviceLabel)
      : toName(serviceAccount ?? ALL_PODS_NAME);
    return shorten([own, cluster].filter(Boolean).join('-'));
  }

  private partyOf(id: EnvironmentId, service: string, { namespace, pods }: WantedService): Party {
    return toParty({ ...id, service }, namespace, pods, this.platform.settings);
  }
}
