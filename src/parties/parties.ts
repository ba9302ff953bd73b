import type { Environment } from '../api/environment.ts';
import { formatEnvironment, type EnvironmentId, type Service } from '../api/service.ts';
import type { Settings } from '../api/settings.ts';
import { groupBy } from '../document/group-by.ts';
import { namespaceOf } from './naming.ts';
import { selects, type Labels, type Party } from './party.ts';

/** Where each service is, and whose each pod is. Nothing else maps between the two. */
export class Parties {
  private readonly environmentsById: ReadonlyMap<string, readonly Environment[]>;
  private readonly environmentsByNamespace: ReadonlyMap<string, readonly Environment[]>;

  constructor(
    private readonly settings: Settings,
    environments: readonly Environment[] = [],
  ) {
    // A customer's environment is in a namespace that we do not know.
    const shared = environments.filter(({ isCustomers }) => !isCustomers);
    this.environmentsById = groupBy(shared, formatEnvironment);
    this.environmentsByNamespace = groupBy(shared, (environment) => namespaceOf(environment, settings));
  }

  environmentOf(id: EnvironmentId): Environment | undefined {
    return this.environmentsById.get(formatEnvironment(id))?.[0];
  }

  namespaceOf(id: EnvironmentId): string {
    return namespaceOf(id, this.settings);
  }

  /** The namespaces that have an owner on record. */
  namespaces(): string[] {
    return [...this.environmentsByNamespace.keys()];
  }

  /** Several when a template shares the namespace on purpose, or when two names spell it. */
  ownersOf(namespace: string): readonly Environment[] {
    return this.environmentsByNamespace.get(namespace) ?? [];
  }

  locate({ team, product, stage, service }: Service): Party {
    const namespace = this.namespaceOf({ team, product, stage });
    return { team, product, stage, service, namespace, podLabels: { [this.settings.serviceLabel]: service } };
  }

  /** The services on record that a pod is part of. */
  identify(namespace: string, labels: Labels): Party[] {
    return this.ownersOf(namespace)
      .flatMap((owner) => owner.services.map((service) => this.locate({ ...owner, service })))
      .filter((party) => selects(party, labels));
  }
}
