import type { Ceiling } from '../api/ceiling.ts';
import type { Finding } from '../api/finding.ts';
import { NETWORK_PATH, ROLES, type Grant, type Role } from '../api/grant.ts';
import type { EnvironmentId } from '../api/service.ts';
import type { LocatedGrant, Party } from '../parties/party.ts';
import { DAY } from '../schema/instant.ts';

export function checkCeiling(grant: LocatedGrant, ceiling: Ceiling, now: number): Finding[] {
  if (!ROLES.some((role) => appliesTo(ceiling, grant[role]))) return [];
  return [
    ...ROLES.flatMap((role) => checkTeam(grant[role], role, ceiling)),
    ...ROLES.flatMap((role) => checkNamespace(grant[role], role, ceiling)),
    ...checkPorts(grant, ceiling),
    ...checkStage(grant, ceiling),
    ...checkHttp(grant, ceiling),
    ...checkLifetime(grant, ceiling, now),
  ];
}

/** An absent or empty list restricts nothing. */
function allows<T>(list: readonly T[] | undefined, matches: (item: T) => boolean): boolean {
  return list === undefined || list.length === 0 || list.some(matches);
}

export function appliesTo({ appliesTo: scope }: Ceiling, party: EnvironmentId): boolean {
  return (
    allows(scope?.stages, (stage) => stage === party.stage) &&
    allows(scope?.teams, (team) => team === party.team)
  );
}

/** Greedy and without a regex, so that a pattern of many stars cannot backtrack. */
function matchesPattern(pattern: string, name: string): boolean {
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

function checkTeam({ team }: Party, role: Role, { name, deniedTeams }: Ceiling): Finding[] {
  if (!deniedTeams?.includes(team)) return [];
  const message = `ceiling ${name} denies team ${team} any grant: ask the platform team to lift it`;
  return [{ reason: 'TeamDenied', path: ['spec', role, 'team'], message }];
}

function checkNamespace({ namespace }: Party, role: Role, ceiling: Ceiling): Finding[] {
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

function checkStage({ subject, target }: Grant, { name, sameStage }: Ceiling): Finding[] {
  if (!sameStage || subject.stage === target.stage) return [];
  const message = `ceiling ${name} forbids a call from stage ${subject.stage} to stage ${target.stage}: put both parties in one stage`;
  return [{ reason: 'StageDenied', path: ['spec', 'subject', 'stage'], message }];
}

function checkHttp({ routes }: Grant, { name, requireHttp }: Ceiling): Finding[] {
  if (!requireHttp || routes !== undefined) return [];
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
