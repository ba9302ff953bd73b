import type { Protocol } from '../../api/grant.ts';
import { groupBy, unique, uniqueBy } from '../../base/collections.ts';
import { isAccepted } from '../../grant/entry.ts';
import { selectorKey, type Party } from '../../grant/parties/party.ts';
import { findLeftover } from '../../network/leftover.ts';
import type { Network } from '../../network/network.ts';
import { endsOf } from '../../network/pods.ts';
import { EVERY_PORT, onePort } from '../../network/policies/policy-rule.ts';
import { intersect, isCovered, scopeKey, scopesOf, type Scope } from '../../network/scopes.ts';
import {
  expiryOf,
  ownersKey,
  withCauses,
  type Diff,
  type DiffSide,
  type Terms,
  type TermsChange,
} from './changes.ts';

/** Requests between two sets of pods: those in `scope` and in none of `except`. */
export interface Slice {
  readonly subject: Party;
  readonly target: Party;
  readonly ports: readonly number[];
  readonly protocol: Protocol;
  readonly scope: Scope;
  readonly except: readonly Scope[];
}

type PodsAndProtocol = Pick<Slice, 'subject' | 'target' | 'protocol'>;

/** One scope that one grant allows on one port. */
interface Allowance extends Terms {
  readonly port: number;
  readonly scope: Scope;
  readonly expiry: number;
  readonly owners: string;
  /** Its grant is for more pods than the pair in question, such as a whole namespace. */
  readonly isWider: boolean;
}

/** What the evaluator allows between each pair of pods that a grant names, before and after. */
export function diffAccess(base: DiffSide, head: DiffSide): Diff<Slice> {
  const grants = [...base.entries, ...head.entries].filter(isAccepted).map(({ grant }) => grant);
  const ports = uniqueBy(grants, pairKey).flatMap((pair) => {
    const [old, fresh] = [allowancesOf(pair, base.byGrants), allowancesOf(pair, head.byGrants)];
    return unique([...old.keys(), ...fresh.keys()])
      .sort((left, right) => left - right)
      .map((port) => ({ old: old.get(port) ?? [], fresh: fresh.get(port) ?? [] }));
  });
  const gained = ports.flatMap(({ old, fresh }) => accessOnlyIn(fresh, old));
  const lost = ports.flatMap(({ old, fresh }) => accessOnlyIn(old, fresh));
  const changed = ports.flatMap(({ old, fresh }) => withOtherTerms(old, fresh));
  const merged = {
    gained: mergePorts(gained, termsKey),
    lost: mergePorts(
      lost.map((slice) => ({ ...slice, leftover: leftoverOf(slice, head.network) })),
      (slice) => termsKey(slice) + (slice.leftover ?? ''),
    ),
    changed: mergePorts(changed, ({ before, after }) => `${termsKey(before)} ${termsKey(after)}`),
  };
  return withCauses<Slice>(merged, base, head);
}

function leftoverOf(slice: Slice, head: Network): string | undefined {
  const ends = endsOf(slice);
  return slice.ports
    .flatMap((port) => head.allowed(ends, onePort(port, slice.protocol)))
    .map((onPort) => findLeftover(ends, onPort, [slice.scope], slice.except)?.text)[0];
}

function pairKey({ subject, target, protocol }: PodsAndProtocol): string {
  return `${selectorKey(subject)} ${selectorKey(target)} ${protocol}`;
}

function allowancesOf(pair: PodsAndProtocol, network: Network): Map<number, Allowance[]> {
  const key = pairKey(pair);
  const allowed = network.allowed(endsOf(pair), { ...EVERY_PORT, protocols: [pair.protocol] });
  const allowances = allowed.flatMap(({ grants, ports: { first: port } }) => {
    const authentication = grants.some(({ grant }) => grant.authentication);
    return grants.flatMap((entry) => {
      const { grant } = entry;
      const terms = { entry, port, authentication, expiry: expiryOf({ entry }), owners: ownersKey(grant) };
      return scopesOf(grant).map((scope) => ({ ...terms, scope, isWider: pairKey(grant) !== key }));
    });
  });
  return groupBy(allowances, ({ port }) => port);
}

/** What is left of `scope` once `others` are taken out of it, unless that is nothing. */
function remainder(
  { entry, port }: Allowance,
  scope: Scope,
  others: readonly Allowance[],
): Slice | undefined {
  const overlaps = others.flatMap((other) => intersect(scope, other.scope) ?? []);
  if (isCovered(scope, overlaps)) return undefined;
  const { subject, target, protocol } = entry.grant;
  const except = uniqueBy(overlaps, scopeKey);
  return { subject, target, protocol, ports: [port], scope, except };
}

function accessOnlyIn(side: readonly Allowance[], other: readonly Allowance[]): (Slice & Terms)[] {
  const shared = new Set(other.map(({ scope }) => scopeKey(scope)));
  return side.flatMap((allowance) => {
    const { entry, scope, authentication, isWider } = allowance;
    const slice = isWider || shared.has(scopeKey(scope)) ? undefined : remainder(allowance, scope, other);
    return slice ? [{ ...slice, entry, authentication }] : [];
  });
}

/** A request lasts as long as its longest-lived grant, so leave out the requests that a longer-lived grant covers. */
function withOtherTerms(old: readonly Allowance[], fresh: readonly Allowance[]): (Slice & TermsChange)[] {
  const [oldKeys, freshKeys] = [new Set(old.map(allowanceKey)), new Set(fresh.map(allowanceKey))];
  const added = fresh.filter((allowance) => !oldKeys.has(allowanceKey(allowance)));
  const changes = new Map<string, Slice & TermsChange>();
  for (const before of old) {
    // Two allowances that are each on both sides cannot account for a difference.
    for (const after of freshKeys.has(allowanceKey(before)) ? added : fresh) {
      // What differs between two wider grants is shown under their own pair.
      if (sameTerms(before, after) || (before.isWider && after.isWider)) continue;
      const scope = intersect(before.scope, after.scope);
      if (!scope) continue;
      const longer = [...outliving(old, before), ...outliving(fresh, after)];
      const slice = remainder(after.isWider ? before : after, scope, longer);
      const key = `${scopeKey(scope)} ${before.expiry} ${after.expiry} ${after.owners}`;
      if (slice) changes.set(key, { ...slice, before, after });
    }
  }
  return [...changes.values()];
}

function outliving(side: readonly Allowance[], { expiry }: Allowance): Allowance[] {
  return side.filter((other) => other.expiry > expiry);
}

function sameTerms(one: Allowance, other: Allowance): boolean {
  return (
    one.expiry === other.expiry && one.authentication === other.authentication && one.owners === other.owners
  );
}

function allowanceKey({ scope, expiry, authentication, owners }: Allowance): string {
  return `${scopeKey(scope)} ${expiry} ${authentication} ${owners}`;
}

function termsKey({ entry, authentication }: Terms): string {
  return JSON.stringify([entry.document.file, entry.name, entry.grant.expiresAt, authentication]);
}

function mergePorts<T extends Slice>(slices: readonly T[], keyOf: (slice: T) => string): T[] {
  const alike = groupBy(slices, (slice) =>
    [pairKey(slice), keyOf(slice), ...[slice.scope, ...slice.except].map(scopeKey)].join('\n'),
  );
  return [...alike.values()].map((group) => ({ ...group[0], ports: group.flatMap(({ ports }) => ports) }));
}
