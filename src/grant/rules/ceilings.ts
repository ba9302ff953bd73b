import type { Ceiling } from '../../api/ceiling.ts';
import type { Finding } from '../../api/finding.ts';
import { hasNetwork, NETWORK_PATH, ROLES, type Grant, type Role } from '../../api/grant.ts';
import { formatReferent, REFERENCES_PATH } from '../../api/references.ts';
import {
  formatService,
  parseService,
  sameEnvironment,
  type EnvironmentId,
  type Service,
} from '../../api/service.ts';
import { DAY } from '../../base/schema/instant.ts';
import type { FieldPath } from '../../base/value.ts';
import type { Facts } from '../facts.ts';
import {
  asWritten,
  hasHalf,
  isNamed,
  namesOf,
  underFormerName,
  type Party,
  type PlacedGrant,
  type PlacedService,
} from '../parties/party.ts';
import { adviseOnApproval, findApproval } from './approvals.ts';

export function checkCeiling(grant: PlacedGrant, ceiling: Ceiling, now: number): Finding[] {
  if (!appliesTo(ceiling, grant)) return [];
  return [
    ...checkName(grant, ceiling),
    ...ROLES.flatMap((role) => checkTeam(grant[role], role, ceiling)),
    ...ROLES.flatMap((role) => checkServiceName(grant[role], role, ceiling)),
    ...ROLES.flatMap((role) => checkNamespace(grant[role], role, ceiling)),
    ...checkPorts(grant, ceiling),
    ...checkKinds(grant, ceiling),
    ...checkStage(grant, ceiling),
    ...checkHttp(grant, ceiling),
    ...checkLifetime(grant, ceiling, now),
    ...checkApproval(grant, ceiling, now),
  ];
}

/** An absent or empty list restricts nothing. */
function allows<T>(list: readonly T[] | undefined, matches: (item: T) => boolean): boolean {
  return list === undefined || list.length === 0 || list.some(matches);
}

/** The two parties under each of their names: the new, the former, and as the grant has them. */
function pairsOf({ subject, target }: Pick<PlacedGrant, Role>): Pick<PlacedGrant, Role>[] {
  const readings = (subject.former ?? target.former) ? [underFormerName, asWritten] : [];
  return [{ subject, target }, ...readings.map((read) => ({ subject: read(subject), target: read(target) }))];
}

function appliesTo({ appliesTo: scope }: Ceiling, pair: Pick<PlacedGrant, Role>): boolean {
  const parties = ROLES.map((role) => pair[role]);
  const isOwnCall = (): boolean =>
    parties.every(hasHalf) && pairsOf(pair).every(({ subject, target }) => subject.team === target.team);
  if (scope?.betweenTeams && isOwnCall()) return false;
  return parties.flatMap(namesOf).some((party) => isInScope(party, { appliesTo: scope }));
}

export function isInScope(
  { team, stage }: EnvironmentId,
  { appliesTo: scope }: Pick<Ceiling, 'appliesTo'>,
): boolean {
  return allows(scope?.stages, (each) => each === stage) && allows(scope?.teams, (each) => each === team);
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

function checkTeam(party: PlacedService, role: Role, { name, deniedTeams }: Ceiling): Finding[] {
  const team = deniedTeams && namesOf(party).find((each) => deniedTeams.includes(each.team))?.team;
  if (team === undefined) return [];
  const message = `ceiling ${name} denies team ${team} any grant: ask the platform team to lift it`;
  return [{ reason: 'TeamDenied', path: ['spec', role, 'team'], message }];
}

function checkServiceName(party: PlacedService, role: Role, { name, deniedServices }: Ceiling): Finding[] {
  const denied = deniedServices?.find((each) => isNamed(party, each));
  if (denied === undefined) return [];
  const message = `ceiling ${name} denies service ${denied} any grant: ask the platform team to lift it`;
  return [{ reason: 'ServiceDenied', path: ['spec', role, 'service'], message }];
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

function checkStage(grant: PlacedGrant, { name, sameStage }: Ceiling): Finding[] {
  const across = sameStage && pairsOf(grant).find(({ subject, target }) => subject.stage !== target.stage);
  if (!across) return [];
  const { subject, target } = across;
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

function checkApproval(grant: PlacedGrant, { name, requireApproval }: Ceiling, now: number): Finding[] {
  if (!requireApproval || !ROLES.every((role) => grant[role].namespace) || findApproval(grant, 'target'))
    return [];
  const message = `ceiling ${name} requires an approval: ${adviseOnApproval(grant, 'target', now)}`;
  return [{ reason: 'NotApproved', path: ['spec', 'target'], message }];
}

/** Where a ceiling has a namespace's former name and not its new one, so that it binds only by the former labels. */
export function findFormerName(
  ceiling: Ceiling,
  owner: EnvironmentId,
  former: EnvironmentId,
): FieldPath | undefined {
  const { deniedTeams = [], deniedServices = [] } = ceiling;
  if (deniedTeams.includes(former.team) && !deniedTeams.includes(owner.team)) return ['spec', 'deniedTeams'];
  const isLeftBehind = (service: Service | undefined): boolean =>
    service !== undefined &&
    sameEnvironment(service, former) &&
    !deniedServices.includes(formatService({ ...owner, service: service.service }));
  if (deniedServices.map(parseService).some(isLeftBehind)) return ['spec', 'deniedServices'];
  return isInScope(former, ceiling) && !isInScope(owner, ceiling) ? ['spec', 'appliesTo'] : undefined;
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
