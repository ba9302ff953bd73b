import type { Ceiling } from '../../api/ceiling.ts';
import type { Finding } from '../../api/finding.ts';
import { hasNetwork, NETWORK_PATH, ROLES, type Grant, type Role } from '../../api/grant.ts';
import { formatReferent, REFERENCES_PATH } from '../../api/references.ts';
import type { Service } from '../../api/service.ts';
import { DAY } from '../../base/schema/instant.ts';
import type { Facts } from '../facts.ts';
import { hasHalf, type Party } from '../parties/party.ts';

/** A party that could not be located has no namespace, and the rules that need its place pass over it. */
type PlacedGrant = Grant & Record<Role, Service & Partial<Party>>;

export function checkCeiling(grant: PlacedGrant, ceiling: Ceiling, now: number): Finding[] {
  if (!appliesTo(ceiling, grant)) return [];
  return [
    ...checkName(grant, ceiling),
    ...ROLES.flatMap((role) => checkTeam(grant[role], role, ceiling)),
    ...ROLES.flatMap((role) => checkNamespace(grant[role], role, ceiling)),
    ...checkPorts(grant, ceiling),
    ...checkKinds(grant, ceiling),
    ...checkStage(grant, ceiling),
    ...checkHttp(grant, ceiling),
    ...checkLifetime(grant, ceiling, now),
  ];
}

/** An absent or empty list restricts nothing. */
function allows<T>(list: readonly T[] | undefined, matches: (item: T) => boolean): boolean {
  return list === undefined || list.length === 0 || list.some(matches);
}

function appliesTo({ appliesTo: scope }: Ceiling, { subject, target }: Pick<PlacedGrant, Role>): boolean {
  if (scope?.betweenTeams && subject.team === target.team && hasHalf(subject) && hasHalf(target))
    return false;
  return [subject, target].some(
    (party) =>
      allows(scope?.stages, (stage) => stage === party.stage) &&
      allows(scope?.teams, (team) => team === party.team),
  );
}

/** Greedy and without a regex, so that a pattern of many stars cannot backtrack. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return name.slice(position).endsWith(last);
}

function checkName(grant: Grant, { name, deniedGrants }: Ceiling): Finding[] {
  if (!deniedGrants?.includes(grant.name)) return [];
  const message = `ceiling ${name} denies this grant by name: ask the platform team to lift it`;
  return [{ reason: 'GrantDenied', path: ['metadata', 'name'], message }];
}

function checkTeam({ team }: Service, role: Role, { name, deniedTeams }: Ceiling): Finding[] {
  if (!deniedTeams?.includes(team)) return [];
  const message = `ceiling ${name} denies team ${team} any grant: ask the platform team to lift it`;
  return [{ reason: 'TeamDenied', path: ['spec', role, 'team'], message }];
}

function checkNamespace({ namespace }: Partial<Party>, role: Role, ceiling: Ceiling): Finding[] {
  if (namespace === undefined) return [];
  const { name, deniedNamespaces, allowedNamespaces = [] } = ceiling;
  const matches = (pattern: string): boolean => matchesPattern(pattern, namespace);
  const denial = deniedNamespaces?.find(matches);
  if (denial === undefined && allows(allowedNamespaces, matches)) return [];
  const limit = denial === undefined ? `allows only ${allowedNamespaces.join(', ')}` : `denies ${denial}`;
  const message = `the ${role} is in namespace ${namespace}, and ceiling ${name} ${limit}: use another environment, or ask the platform team`;
  return [{ reason: 'NamespaceDenied', path: ['spec', role], message }];
}

export function allowsPort({ allowedPorts }: Ceiling, port: number): boolean {
  return allows(allowedPorts, (allowed) => allowed === port);
}

function checkPorts({ ports }: Grant, ceiling: Ceiling): Finding[] {
  const { name, allowedPorts = [] } = ceiling;
  return ports.flatMap((port, index): Finding[] => {
    if (allowsPort(ceiling, port)) return [];
    const message = `ceiling ${name} does not allow port ${port}: use one of ${allowedPorts.join(', ')}, or ask the platform team`;
    return [{ reason: 'PortDenied', path: [...NETWORK_PATH, 'ports', index], message }];
  });
}

function checkKinds({ references }: Grant, { name, allowedReferenceKinds = [] }: Ceiling): Finding[] {
  return (references?.to ?? []).flatMap(({ group, kind }, index): Finding[] => {
    if (allows(allowedReferenceKinds, (allowed) => allowed.group === group && allowed.kind === kind))
      return [];
    const message = `ceiling ${name} does not allow references to ${formatReferent({ group, kind })}: use one of ${allowedReferenceKinds.map(formatReferent).join(', ')}, or ask the platform team`;
    return [{ reason: 'KindDenied', path: [...REFERENCES_PATH, 'to', index, 'kind'], message }];
  });
}

function checkStage({ subject, target }: PlacedGrant, { name, sameStage }: Ceiling): Finding[] {
  if (!sameStage || subject.stage === target.stage) return [];
  if ([subject, target].some(({ allStages, namespace }) => allStages ?? namespace === undefined)) return [];
  const message = `ceiling ${name} forbids a call from stage ${subject.stage} to stage ${target.stage}: put both parties in one stage, or ask the platform team for allStages in the catalog entry of one that serves them all`;
  return [{ reason: 'StageDenied', path: ['spec', 'subject', 'stage'], message }];
}

function checkHttp(grant: Grant, { name, requireHttp }: Ceiling): Finding[] {
  if (!requireHttp || grant.routes !== undefined || !hasNetwork(grant)) return [];
  const message = `ceiling ${name} forbids opening a whole port: list the routes, as in http: [{ method: GET, path: /example }]`;
  return [{ reason: 'HttpRequired', path: [...NETWORK_PATH, 'http'], message }];
}

function checkLifetime({ expiresAt }: Grant, { name, maxLifetimeDays }: Ceiling, now: number): Finding[] {
  if (maxLifetimeDays === undefined) return [];
  if (expiresAt !== undefined && expiresAt <= now + maxLifetimeDays * DAY) return [];
  // No date here: a message that moves with the clock would rewrite the grant's status on every reconcile.
  const message = `ceiling ${name} limits a grant's life: write an expiresAt at most ${maxLifetimeDays} days from now`;
  return [{ reason: 'LifetimeExceeded', path: ['spec', 'expiresAt'], message }];
}

export function ceilingsOn(
  { subject, target }: Record<Role, Service>,
  { ceilings, parties }: Facts,
): Ceiling[] {
  const placed = { subject: parties.place(subject), target: parties.place(target) };
  return ceilings.filter((ceiling) => appliesTo(ceiling, placed));
}

/** The ceiling that gives a grant between these parties the shortest life. */
export function strictestLifetime(parties: Record<Role, Service>, facts: Facts) {
  return ceilingsOn(parties, facts)
    .flatMap(({ name, maxLifetimeDays: days }) => (days === undefined ? [] : [{ name, days }]))
    .sort((left, right) => left.days - right.days)
    .at(0);
}
