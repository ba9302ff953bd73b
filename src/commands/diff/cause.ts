import { isDeepStrictEqual } from 'node:util';
import { ROLES, type Role } from '../../api/grant.ts';
import { formatEnvironment, formatService, type Service } from '../../api/service.ts';
import { compareText } from '../../base/text.ts';
import type { AcceptedEntry, GrantEntry } from '../../grant/entry.ts';
import type { Network } from '../../network/network.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** The base or the head. */
export interface DiffSide extends Pick<Workspace, 'entries' | 'facts'> {
  readonly network: Network;
}

/** What explains access that only one side of a change has. */
export interface ChangeCause {
  /** The grant of the same name on the other side. */
  readonly counterpart?: GrantEntry;
  /** The catalog says something else of one of the two services. */
  readonly isCatalogChanged: boolean;
}

export function withCauses<T extends { readonly entry: AcceptedEntry }>(
  moves: readonly T[],
  side: DiffSide,
  other: DiffSide,
): (T & ChangeCause)[] {
  const byName = new Map(other.entries.map((entry) => [entry.name, entry]));
  return moves.map((move) => ({
    ...move,
    counterpart: byName.get(move.entry.name),
    isCatalogChanged: catalogDiffers(move.entry.grant, side, other),
  }));
}

export function catalogDiffers(services: Record<Role, Service>, one: DiffSide, other: DiffSide): boolean {
  return ROLES.some(
    (role) => !isDeepStrictEqual(listing(services[role], one), listing(services[role], other)),
  );
}

/** All that the catalog says of a service. */
function listing(service: Service, { facts }: DiffSide): unknown[] {
  return facts.parties
    .entriesOf(service)
    .map(({ namespace, tier, allStages, forms }) => [namespace, tier, allStages, forms.get(service.service)]);
}

/** Equal when the same teams answer for both sides, under the same products and stages. */
export function ownersOf(services: Record<Role, Service>): string {
  return ROLES.map((role) => formatEnvironment(services[role])).join(' ');
}

export function byTargetAndSubject(left: Record<Role, Service>, right: Record<Role, Service>): number {
  return (
    compareText(formatService(left.target), formatService(right.target)) ||
    compareText(formatService(left.subject), formatService(right.subject))
  );
}
