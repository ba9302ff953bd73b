import { isDeepStrictEqual } from 'node:util';
import { ownerLabel } from '../api/catalog.ts';
import { CEILING_KIND } from '../api/ceiling.ts';
import { VERSION } from '../api/grant-schema.ts';
import { ROLES } from '../api/grant.ts';
import { ENVIRONMENT_KEYS } from '../api/service.ts';
import { conditionOf, listAt, recordAt, textAt, valueAt } from '../base/value.ts';
import { partyLabel } from '../grant/labels.ts';
import type { Party } from '../grant/parties/party.ts';
import { NAMESPACE_LABEL } from '../grant/policies.ts';
import { matchesPattern } from '../grant/rules/ceilings.ts';
import {
  formatId,
  grantNameOf,
  isOurs,
  kubectlName,
  nameOf,
  owningGroupOf,
  wasGenerated,
} from './generated.ts';
import { liveState } from './live-state.ts';

const FIELDS = { team: 'deniedTeams', namespace: 'deniedNamespaces', grant: 'deniedGrants' } as const;
export const STOP_LEVELS = ['team', 'namespace', 'grant'] as const;

/** What one stop cuts. */
export interface Stop {
  readonly level: (typeof STOP_LEVELS)[number];
  readonly name: string;
}

/** What a stop is matched against. It needs no settings, so it works whatever state the Composition is in. */
export interface StopContext {
  readonly apiGroup: string;
  readonly grants: readonly unknown[];
  readonly entries: readonly unknown[];
  readonly namespaces: readonly unknown[];
}

export function stopFlag({ level, name }: Stop): string {
  return `--${level} ${name}`;
}

/** Each stop has a ceiling of its own, so two at once cannot overwrite each other. */
export function stopCeilingName({ level, name }: Stop): string {
  return `stop-${level}-${name}`;
}

/** It has no labels, so no GitOps tool takes it for its own and prunes it. */
export function stopCeiling(stop: Stop, apiGroup: string) {
  return {
    apiVersion: `${apiGroup}/${VERSION}`,
    kind: CEILING_KIND,
    metadata: { name: stopCeilingName(stop) },
    spec: { [FIELDS[stop.level]]: [stop.name] },
  };
}

/** The stop that made this ceiling, if one did and nobody has changed it since. */
export function stopOf(ceiling: unknown): Stop | undefined {
  return STOP_LEVELS.map((level) => ({ level, name: textAt(ceiling, 'spec', FIELDS[level], 0) ?? '' })).find(
    (stop) =>
      nameOf(ceiling) === stopCeilingName(stop) &&
      isDeepStrictEqual(valueAt(ceiling, 'spec'), { [FIELDS[stop.level]]: [stop.name] }),
  );
}

export function denies(ceiling: unknown, { level, name }: Stop): boolean {
  const isForAll = Object.keys(recordAt(ceiling, 'spec', 'appliesTo')).length === 0;
  return (
    isForAll && listAt(ceiling, 'spec', FIELDS[level]).some((each) => matchesPattern(String(each), name))
  );
}

export function isSyncedFromGit(object: unknown): boolean {
  const keys = ['labels', 'annotations'].flatMap((section) =>
    Object.keys(recordAt(object, 'metadata', section)),
  );
  return keys.some((key) =>
    /^(argocd\.argoproj\.io\/tracking-id|(kustomize|helm)\.toolkit\.fluxcd\.io\/name)$/.test(key),
  );
}

/** The names at the stop's level that the cluster knows. */
export function knownNames(
  { level }: Stop,
  { apiGroup, grants, entries, namespaces }: StopContext,
  listed: readonly unknown[],
): Set<string> {
  const objects = givenBy(apiGroup, listed);
  const names = {
    team: () => [
      ...[...grants, ...objects].flatMap(teamsOf),
      ...entries.map((entry) => metadataLabel(entry, ownerLabel('team'))),
    ],
    namespace: () => [...namespaces, ...entries].map(nameOf).concat(objects.flatMap(namespacesOf)),
    grant: () => [...grants.map(nameOf), ...objects.map(grantNameOf)],
  }[level]();
  return new Set(names.filter((name) => name !== undefined));
}

function givenBy(apiGroup: string, objects: readonly unknown[]): unknown[] {
  return objects.filter((object) => isOurs(object, apiGroup) && wasGenerated(object));
}

/** Whether a grant, or what it gave, has a party in the stopped team or namespace. */
function partyMatcher({ level, name }: Stop, { entries }: StopContext): (object: unknown) => boolean {
  if (level === 'grant') return () => false;
  if (level === 'team') return (object) => teamsOf(object).includes(name);
  const entry = entries.find((each) => nameOf(each) === name);
  return (object) =>
    namespacesOf(object).includes(name) || (entry !== undefined && admitsGatewayOf(entry, object));
}

/** The grants that a stop cuts, by name. Some may be gone, and have left their objects behind. */
export function grantsCutBy(stop: Stop, context: StopContext, objects: readonly unknown[]): string[] {
  if (stop.level === 'grant') return [stop.name];
  const matches = partyMatcher(stop, context);
  return [
    ...context.grants.filter(matches).map(nameOf),
    ...givenBy(context.apiGroup, objects)
      .filter(matches)
      .flatMap((object) => grantNameOf(object) ?? []),
  ];
}

/** What the `cut` grants gave. A name alone counts only where a live grant needs that name. */
export function objectsOf(
  cut: ReadonlySet<string>,
  { apiGroup, grants }: StopContext,
  objects: readonly unknown[],
): unknown[] {
  const live = new Set(grants.map(nameOf));
  return objects.filter((object) => {
    const name = grantNameOf(object) ?? '';
    return cut.has(name) && isOurs(object, apiGroup) && (wasGenerated(object) || live.has(name));
  });
}

/** A warning for each of the `left` objects that only looks like something that the stop cuts. */
export function warnOfSpared(
  stop: Stop,
  cut: ReadonlySet<string>,
  context: StopContext,
  left: readonly unknown[],
): string[] {
  const matches = partyMatcher(stop, context);
  return left.flatMap((object) => {
    const name = grantNameOf(object);
    if (name === undefined || !(cut.has(name) || matches(object))) return [];
    const why = isOurs(object, context.apiGroup)
      ? `has no grant's label or owner, so a person may have written it: if it should go, run kubectl delete ${kubectlName(object)}`
      : `belongs to a grant of another API group: to cut it too, stop again with --api-group ${owningGroupOf(object) ?? ''}`;
    return [`kept ${formatId(object)}, which ${why}`];
  });
}

/** The wider stops that would cut a live grant too, as far as the grant itself shows. */
export function stopsAround(grant: unknown): Stop[] {
  return [
    ...teamsOf(grant).flatMap((name): Stop[] => (name === undefined ? [] : [{ level: 'team', name }])),
    ...namespacesOf(grant).map((name): Stop => ({ level: 'namespace', name })),
  ];
}

/** Whether a stop cuts a call between these parties, which these grants would allow. */
export function cutsCall(
  { level, name }: Stop,
  parties: readonly Party[],
  grants: readonly string[],
): boolean {
  return level === 'grant' ? grants.includes(name) : parties.some((party) => party[level] === name);
}

/** Whether the function's last word on a live grant is a refusal. */
export function isRefused(grant: unknown): boolean {
  return textAt(conditionOf(grant, 'Accepted'), 'status') === 'False';
}

function metadataLabel(object: unknown, key: string): string | undefined {
  return textAt(object, 'metadata', 'labels', key);
}

/** Of a grant, or of what it gave. */
function teamsOf(object: unknown): (string | undefined)[] {
  return ROLES.map(
    (role) => textAt(object, 'spec', role, 'team') ?? metadataLabel(object, partyLabel(role, 'team')),
  );
}

/** Where a generated object is and whom it names, or where a grant's objects are. */
function namespacesOf(object: unknown): string[] {
  const peers = [
    ...listAt(object, 'spec', 'ingress').flatMap((rule) => listAt(rule, 'fromEndpoints')),
    ...listAt(object, 'spec', 'egress').flatMap((rule) => listAt(rule, 'toEndpoints')),
  ];
  const located = [
    valueAt(object, 'metadata'),
    ...listAt(object, 'spec', 'from'),
    ...listAt(object, 'spec', 'crossplane', 'resourceRefs'),
  ];
  return [
    ...peers.flatMap((peer) => textAt(peer, 'matchLabels', NAMESPACE_LABEL) ?? []),
    ...located.flatMap((each) => textAt(each, 'namespace') ?? []),
  ];
}

/** A policy for Cilium's own Gateway names no namespace, but a ceiling judges that of its catalog entry. */
function admitsGatewayOf(entry: unknown, object: unknown): boolean {
  return (
    listAt(object, 'spec', 'ingress', 0, 'fromEntities').length > 0 &&
    ENVIRONMENT_KEYS.every(
      (key) => metadataLabel(object, partyLabel('subject', key)) === metadataLabel(entry, ownerLabel(key)),
    )
  );
}

export interface StopResult {
  readonly stop: Stop;
  readonly dryRun: boolean;
  readonly ceiling: 'created' | 'existed' | 'missing';
  readonly cut: readonly unknown[];
  /** How many of its grants Crossplane has yet to refuse. */
  readonly unrefused: number;
  readonly warnings: readonly string[];
  /** Why the stop is not confirmed. */
  readonly failures: readonly string[];
}

export interface LiftResult {
  readonly stop: Stop;
  readonly dryRun: boolean;
  /** Other ceilings that deny the same. */
  readonly stillDeniedBy: readonly string[];
  readonly otherStops: readonly Stop[];
}

/** A function that is older than the ceiling's field cannot read it, and then freezes every grant. */
export function warnIfUnreadable(stop: Stop, grants: readonly unknown[]): string[] {
  const name = stopCeilingName(stop);
  const isBlamed = grants
    .map(liveState)
    .some(({ state, message }) => state === 'CeilingUnreadable' && message?.includes(name));
  return isBlamed
    ? [
        `the function cannot read the ceiling ${name}, which freezes every grant: upgrade the function, or stop a --namespace and lift this one`,
      ]
    : [];
}
