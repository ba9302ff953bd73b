import { isDeepStrictEqual } from 'node:util';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { hasNetwork, ROLES, type Grant } from '../../api/grant.ts';
import type { Reason } from '../../api/reasons.ts';
import { formatReferent } from '../../api/references.ts';
import { sameService } from '../../api/service.ts';
import { printable } from '../../base/text.ts';
import { nameAndFile, type GrantEntry } from '../../grant/entry.ts';
import { intersectAll, isCovered, scopesOf } from '../../network/scopes.ts';
import type { Shadow } from '../../network/shadowing.ts';
import { protocolOf } from './names.ts';
import type { Need } from './planner.ts';

/** Why a grant that the gate would pass is still not written, unless it is given a name. */
export interface Objection {
  readonly reason: Reason;
  /** What is so. `message` adds what to do. */
  readonly fact: string;
  readonly message: string;
  /** The grant that is in the way. */
  readonly entry: GrantEntry;
}

/** What a new grant would undo or repeat of an existing one that shares pods with it. `shadows` are on that one. */
export function objectionsTo(
  need: Need,
  draft: GrantEntry,
  entry: GrantEntry,
  shadows: readonly Shadow[],
): Objection[] {
  const objections: Objection[] = [];
  const object = (reason: Reason, fact: string, fix: string) =>
    objections.push({ reason, fact, message: `${fact}: ${fix}`, entry });
  const named = nameAndFile(entry);
  // Renewing or extending a grant for more pods would open more than is needed.
  const isOwnPair = !entry.grant || isSameCall(entry, need.spec);
  if (isStopped(entry))
    object(
      'GrantDenied',
      `a ceiling has stopped this call's grant, ${named}`,
      'ask the platform team to lift it',
    );
  else if (isSameCall(entry, need.spec) && need.repeats?.(entry))
    object(
      'DuplicateName',
      `this call already has a grant, in ${printable(entry.document.file)}${entry.refusal ? `, which is refused (${entry.state})` : ''}`,
      'edit or renew it',
    );
  else if (entry.refusal && sharesTraffic(entry.grant, draft.grant))
    object(
      entry.refusal.reason,
      `${named} asks for this call, and is refused (${entry.state})`,
      isOwnPair ? 'renew or correct that grant' : 'delete that grant, if this one is to replace it',
    );

  const voided = shadows.filter((shadow) => shadow.byGrants.some((each) => each === draft));
  if (voided.length > 0) {
    const fact = `a grant for every request on port ${voided.map(({ port }) => port).join(', ')} would void the routes of grant ${named}`;
    object(
      'Shadowed',
      fact,
      isOwnPair ? 'add the routes in use to that grant' : 'write this one with the routes in use',
    );
  }
  return objections;
}

/** A stop by name is about who calls whom, whatever the port, so it binds every grant between the same pods. */
export function isStopped({ verdict }: GrantEntry): boolean {
  return verdict.outcome === 'refused' && verdict.findings.some(({ reason }) => reason === 'GrantDenied');
}

/** Between the same two services, over the same protocol or for references too. */
export function isSameCall({ grant }: GrantEntry, spec: GrantSpec): boolean {
  if (!grant || !ROLES.every((role) => sameService(grant[role], spec[role]))) return false;
  const { network, references } = spec.capability;
  return (
    (network !== undefined && hasNetwork(grant) && grant.protocol === protocolOf(spec)) ||
    (references !== undefined && grant.references !== undefined)
  );
}

/** Whether `grant` asks for all that `wanted` does, whatever their parties, protocols and expiries. */
export function holdsAll(grant: Grant, wanted: Grant): boolean {
  return (
    (grant.authentication || !wanted.authentication) &&
    wanted.ports.every((port) => grant.ports.includes(port)) &&
    (!hasNetwork(wanted) || scopesOf(wanted).every((scope) => isCovered(scope, scopesOf(grant)))) &&
    (!wanted.references || isDeepStrictEqual(wanted.references, grant.references))
  );
}

/** A malformed grant could be about any. */
function sharesTraffic(old: Grant | undefined, fresh: Grant | undefined): boolean {
  if (!old || !fresh) return fresh !== undefined;
  const referents = new Set(old.references?.to.map(formatReferent));
  if (fresh.references?.to.some((referent) => referents.has(formatReferent(referent)))) return true;
  return (
    old.protocol === fresh.protocol &&
    old.ports.some((port) => fresh.ports.includes(port)) &&
    intersectAll(scopesOf(old), scopesOf(fresh)).length > 0
  );
}

export function isObjection(refusal: object): refusal is Objection {
  return 'entry' in refusal;
}
