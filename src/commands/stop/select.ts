import { formerLabel, labelledOwner, ownerLabel } from '../../api/catalog.ts';
import { ROLES } from '../../api/grant.ts';
import { formatEnvironment, formatService, type EnvironmentId } from '../../api/service.ts';
import { indexBy } from '../../base/collections.ts';
import { recordAt } from '../../base/value.ts';
import { isOurs, type GeneratedObject } from '../../cluster/generated.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import { formatId, kubectlName, type ListResult, type LiveObject } from '../../cluster/object.ts';
import type { LiveCeiling, Stop } from '../../cluster/stops.ts';
import { summaryOf } from '../../grant/entry.ts';
import { labelledNames } from '../../grant/labels.ts';
import { matchesPattern } from '../../grant/rules/ceilings.ts';

/** What a stop is matched against. It needs no settings, so it works whatever state the Composition is in. */
export interface StopContext {
  readonly apiGroup: string;
  readonly grants: readonly LiveGrant[];
  readonly entries: readonly LiveObject[];
  readonly namespaces: readonly LiveObject[];
}

/** Chooses the objects that a stop deletes. */
export class StopSelector {
  /** The grants that it cuts. It only grows: a grant stays cut once the object that matched is deleted. */
  readonly grantNames = new Set<string>();
  private readonly stopsOn: ReturnType<typeof stopsByParties>;

  constructor(
    private readonly stop: Stop,
    private readonly context: StopContext,
  ) {
    this.stopsOn = stopsByParties(context.entries);
    if (stop.level === 'grant') this.grantNames.add(stop.name);
    for (const grant of context.grants) if (this.matches(grant)) this.grantNames.add(grant.name);
  }

  /** The names at the stop's level that the cluster knows. */
  knownNames(objects: readonly GeneratedObject[]): Set<string> {
    const { grants, entries, namespaces } = this.context;
    const generated = this.certainlyGenerated(objects);
    const known: Stop[] = [
      ...[...grants, ...generated].flatMap(this.stopsOn),
      ...entries.flatMap((entry) => stopsOfEntry(entry)),
      ...namespaces.map(({ name }): Stop => ({ level: 'namespace', name })),
      ...[...grants.map(({ name }) => name), ...generated.flatMap(({ grantName }) => grantName ?? [])].map(
        (name): Stop => ({ level: 'grant', name }),
      ),
    ];
    return new Set(known.flatMap(({ level, name }) => (level === this.stop.level ? name : [])));
  }

  /** The objects of the grants that it cuts. One with no label or owner counts only if its grant is live. */
  select(listed: ListResult<GeneratedObject>): ListResult<GeneratedObject> {
    // A grant may be gone, and have left its objects behind.
    for (const object of this.certainlyGenerated(listed.items))
      if (object.grantName && this.matches(object)) this.grantNames.add(object.grantName);
    const live = new Set(this.context.grants.map(({ name }) => name));
    const items = listed.items
      .filter((object) => isOurs(object, this.context.apiGroup))
      .filter(
        ({ grantName = '', hasLabelOrOwner }) =>
          this.grantNames.has(grantName) && (hasLabelOrOwner || live.has(grantName)),
      );
    return { ...listed, items };
  }

  /** A warning for each object that was not selected, though it looks like one that the stop cuts. */
  warnOfKept(kept: readonly GeneratedObject[]): string[] {
    return kept.flatMap((object) => {
      const { grantName, ownerGroup = '' } = object;
      if (grantName === undefined || !(this.grantNames.has(grantName) || this.matches(object))) return [];
      const why = isOurs(object, this.context.apiGroup)
        ? `has no grant's label or owner, so a person may have written it: if it should go, run kubectl delete ${kubectlName(object)}`
        : `belongs to a grant of another API group: to cut it too, stop again with --api-group ${ownerGroup}`;
      return [`kept ${formatId(object)}, which ${why}`];
    });
  }

  private certainlyGenerated(objects: readonly GeneratedObject[]): GeneratedObject[] {
    return objects.filter((object) => isOurs(object, this.context.apiGroup) && object.hasLabelOrOwner);
  }

  private matches(object: LiveGrant | GeneratedObject): boolean {
    return this.stopsOn(object).some(
      ({ level, name }) => level === this.stop.level && name === this.stop.name,
    );
  }
}

function ownersOf({ value }: LiveObject): EnvironmentId[] {
  return [ownerLabel, formerLabel].flatMap((label) => labelledOwner(value, label) ?? []);
}

function stopsOfEntry(
  entry: LiveObject,
  services = Object.keys(recordAt(entry.value, 'spec', 'services')),
): Stop[] {
  return [
    { level: 'namespace', name: entry.name },
    ...ownersOf(entry).flatMap((owner) => stopsOfOwner(owner, services)),
  ];
}

function stopsOfOwner(owner: EnvironmentId, services: readonly string[]): Stop[] {
  return [
    { level: 'team', name: owner.team },
    ...services.map((service): Stop => ({ level: 'service', name: formatService({ ...owner, service }) })),
  ];
}

/** Gives each stop of a team, namespace or service that cuts a grant or its object, under a former name too. */
export function stopsByParties(
  entries: readonly LiveObject[],
): (object: LiveGrant | GeneratedObject) => Stop[] {
  const byOwner = indexBy(entries, (entry) => ownersOf(entry).map(formatEnvironment));
  return ({ teams, namespaces, labels, value }) => {
    const written = summaryOf(value, undefined);
    const services = ROLES.flatMap((role) => written[role] ?? labelledNames(labels, role));
    return [
      ...teams.map((name): Stop => ({ level: 'team', name })),
      ...namespaces.map((name): Stop => ({ level: 'namespace', name })),
      // A policy names no namespace for a party that is no pods, but a ceiling judges that of its catalog entry.
      ...services.flatMap((party) => [
        ...stopsOfOwner(party, [party.service]),
        ...(byOwner.get(formatEnvironment(party)) ?? []).flatMap((entry) =>
          stopsOfEntry(entry, [party.service]),
        ),
      ]),
    ];
  };
}

export function ceilingDenies({ denied }: LiveCeiling, { level, name }: Stop): boolean {
  return denied.some((each) => each.level === level && matchesPattern(each.name, name));
}
