import { ownerLabel } from '../../api/catalog.ts';
import { ROLES, type Role } from '../../api/grant.ts';
import { ENVIRONMENT_KEYS, type EnvironmentId } from '../../api/service.ts';
import { textAt } from '../../base/value.ts';
import { isOurs, type GeneratedObject } from '../../cluster/generated.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import { formatId, kubectlName, type ListResult, type LiveObject } from '../../cluster/object.ts';
import type { LiveCeiling, Stop } from '../../cluster/stops.ts';
import { partyLabel } from '../../grant/labels.ts';
import { matchesPattern } from '../../grant/rules/ceilings.ts';

/** What a stop is matched against. It needs no settings, so it works whatever state the Composition is in. */
interface StopContext {
  readonly apiGroup: string;
  readonly grants: readonly LiveGrant[];
  readonly entries: readonly LiveObject[];
  readonly namespaces: readonly LiveObject[];
}

/** Chooses the objects that a stop deletes. */
export class StopSelector {
  /** The grants that it cuts. It only grows: a grant stays cut once the object that matched is deleted. */
  readonly grantNames = new Set<string>();
  private readonly entry: LiveObject | undefined;

  constructor(
    private readonly stop: Stop,
    private readonly context: StopContext,
  ) {
    this.entry = context.entries.find(({ name }) => name === stop.name);
    if (stop.level === 'grant') this.grantNames.add(stop.name);
    for (const grant of context.grants) if (this.matches(grant)) this.grantNames.add(grant.name);
  }

  /** The names at the stop's level that the cluster knows. */
  knownNames(objects: readonly GeneratedObject[]): Set<string> {
    const { grants, entries, namespaces } = this.context;
    const generated = this.certainlyGenerated(objects);
    const names: (string | undefined)[] = {
      team: [
        ...[...grants, ...generated].flatMap(({ teams }) => teams),
        ...entries.map(({ labels }) => labels[ownerLabel('team')]),
      ],
      namespace: [
        ...[...namespaces, ...entries].map(({ name }) => name),
        ...generated.flatMap((object) => object.namespaces),
      ],
      grant: [...grants.map(({ name }) => name), ...generated.map(({ grantName }) => grantName)],
    }[this.stop.level];
    return new Set(names.filter((name) => name !== undefined));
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

  /** Whether it has a party in the stopped team or namespace. */
  private matches(object: LiveGrant | GeneratedObject): boolean {
    const { stop, entry } = this;
    if (stop.level === 'grant') return false;
    if (stop.level === 'team') return object.teams.includes(stop.name);
    if (object.namespaces.includes(stop.name)) return true;
    // A policy names no namespace for a party that is no pods, but a ceiling judges that of its catalog entry.
    const coordinateOf = (role: Role, key: keyof EnvironmentId) =>
      object.labels[partyLabel(role, key)] ?? textAt(object.value, 'spec', role, key);
    return ROLES.some(
      (role) =>
        entry && ENVIRONMENT_KEYS.every((key) => coordinateOf(role, key) === entry.labels[ownerLabel(key)]),
    );
  }
}

export function ceilingDenies({ denied }: LiveCeiling, { level, name }: Stop): boolean {
  return denied.some((each) => each.level === level && matchesPattern(each.name, name));
}
