import { isDeepStrictEqual } from 'node:util';
import { ROLES, type Pair } from '../../api/grant.ts';
import { formatEnvironment, formatService, type Service } from '../../api/service.ts';
import type { PolicyFile } from '../../base/source.ts';
import { compareText } from '../../base/text.ts';
import type { AcceptedEntry, GrantEntry } from '../../grant/entry.ts';
import type { Network } from '../../network/network.ts';
import type { Workloads } from '../../network/workloads/read.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** The base or the head. */
export interface DiffSide extends Workspace {
  readonly policies: readonly PolicyFile[];
  readonly workloads: Workloads;
  readonly workloadFiles: readonly PolicyFile[];
  /** All policies together, with no default deny assumed. */
  readonly network: Network;
  readonly byGrants: Network;
}

/** The terms on which one side gives some access. */
export interface Terms {
  /** The grant that gives it for longest. */
  readonly entry: AcceptedEntry;
  /** True when any grant on the port asks for it, since Cilium merges them. A reference has none. */
  readonly authentication?: boolean;
}

/** Access that only one side has. */
export interface GainOrLoss extends Terms {
  /** The grant of the same name on the other side. */
  readonly counterpart?: GrantEntry;
  /** The catalog differs on one of the two services. */
  readonly isCatalogChanged?: boolean;
  /** For lost access: what lets it through with no grant. */
  readonly leftover?: string;
}

/** Access that both sides have, with another expiry, authentication or owner. */
export interface TermsChange extends Pick<GainOrLoss, 'isCatalogChanged'> {
  readonly before: Terms;
  readonly after: Terms;
}

/** What a change does to one kind of access. */
export interface Diff<Access> {
  readonly gained: readonly (Access & GainOrLoss)[];
  readonly lost: readonly (Access & GainOrLoss)[];
  readonly changed: readonly (Access & TermsChange)[];
}

/** Sorts the differences, and gives each its `counterpart` and `isCatalogChanged`. */
export function withCauses<Access extends Pair>(
  diff: Diff<Access>,
  base: DiffSide,
  head: DiffSide,
): Diff<Access> {
  const explain = (all: Diff<Access>['gained'], otherSide: DiffSide) => {
    const byName = new Map(otherSide.entries.map((entry) => [entry.name, entry]));
    return all.toSorted(byTargetAndSubject).map((access) => ({
      ...access,
      counterpart: byName.get(access.entry.name),
      isCatalogChanged: catalogDiffers(access.entry.grant, base, head),
    }));
  };
  const changed = diff.changed
    .toSorted(byTargetAndSubject)
    .map((change) => ({ ...change, isCatalogChanged: catalogDiffers(change, base, head) }));
  return { gained: explain(diff.gained, base), lost: explain(diff.lost, head), changed };
}

function catalogDiffers(pair: Pair, base: DiffSide, head: DiffSide): boolean {
  return ROLES.some((role) => !isDeepStrictEqual(recordsOf(pair[role], base), recordsOf(pair[role], head)));
}

/** All that the catalog says of a service. */
function recordsOf(service: Service, { facts }: DiffSide): unknown[] {
  return facts.parties
    .entriesOf(service)
    .map(({ namespace, tier, allStages, forms }) => [namespace, tier, allStages, forms.get(service.service)]);
}

/** Equal for two pairs whose services have the same teams, products and stages. */
export function ownersKey(pair: Pair): string {
  return ROLES.map((role) => formatEnvironment(pair[role])).join(' ');
}

export function expiryOf({ entry }: Terms): number {
  return entry.grant.expiresAt ?? Infinity;
}

function byTargetAndSubject(left: Pair, right: Pair): number {
  return (
    compareText(formatService(left.target), formatService(right.target)) ||
    compareText(formatService(left.subject), formatService(right.subject))
  );
}
