import type { Protocol } from '../../api/grant.ts';
import { groupBy } from '../../base/collections.ts';
import { isAccepted, type AcceptedEntry } from '../../grant/entry.ts';
import { covers, selectorKey, type Party } from '../../grant/parties/party.ts';
import { intersect, isCovered, scopeKey, scopesOf, type Scope } from '../../network/scopes.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { byTargetAndSubject, catalogDiffers, ownersOf, withCauses, type ChangeCause } from './cause.ts';

/** Requests between two sets of pods: those in `scope` and in none of `except`. */
export interface Slice {
  readonly subject: Party;
  readonly target: Party;
  readonly ports: readonly number[];
  readonly protocol: Protocol;
  readonly scope: Scope;
  readonly except: readonly Scope[];
}

export interface Terms {
  readonly record: AcceptedEntry;
  /** True when any grant on the port asks for it, since Cilium merges them. */
  readonly authentication: boolean;
}

/** Access that only one side has. */
export interface Move extends Slice, Terms, ChangeCause {}

/** Access that both sides have, with another expiry, authentication or owner. */
export interface TermsChange extends Slice {
  readonly before: Terms;
  readonly after: Terms;
  readonly isCatalogChanged: boolean;
}

export interface Diff {
  readonly gained: readonly Move[];
  readonly lost: readonly Move[];
  readonly changed: readonly TermsChange[];
}

type Pair = Pick<Slice, 'subject' | 'target' | 'protocol'>;

/** One scope that one grant allows on one port. */
interface Allowance extends Terms {
  readonly port: number;
  readonly scope: Scope;
  readonly expiry: number;
  readonly owners: string;
  /** Its grant is for more pods than the pair in question, such as a whole namespace. */
  readonly isWider: boolean;
}

export function diffAccess(base: Workspace, head: Workspace): Diff {
  const [before, after] = [byPair(base), byPair(head)];
  const pairs = new Map([...before, ...after].map(([key, [{ grant }]]) => [key, grant]));
  const widerThan = widerParties([...pairs.values()].flatMap(({ subject, target }) => [subject, target]));
  const ports = [...pairs].flatMap(([key, pair]) => {
    const keys = widerThan(pair.subject).flatMap((subject) =>
      widerThan(pair.target).map((target) => pairKey({ subject, target, protocol: pair.protocol })),
    );
    const allowancesIn = (side: Map<string, AcceptedEntry[]>): Map<number, Allowance[]> =>
      allowancesOf(
        keys.flatMap((each) => side.get(each) ?? []),
        new Set(side.get(key)),
      );
    return byPort(allowancesIn(before), allowancesIn(after));
  });
  const gained = ports.flatMap(({ old, fresh }) => onlyIn(fresh, old));
  const lost = ports.flatMap(({ old, fresh }) => onlyIn(old, fresh));
  const changed = ports.flatMap(({ old, fresh }) => withOtherTerms(old, fresh));
  return {
    gained: withCauses(mergePorts(gained, termsKey), head, base),
    lost: withCauses(mergePorts(lost, termsKey), base, head),
    changed: mergePorts(changed, (change) => `${termsKey(change.before)} ${termsKey(change.after)}`).map(
      (change) => ({ ...change, isCatalogChanged: catalogDiffers(change, base, head) }),
    ),
  };
}

function pairKey({ subject, target, protocol }: Pair): string {
  return `${selectorKey(subject)} ${selectorKey(target)} ${protocol}`;
}

function byPair({ entries }: Workspace): Map<string, [AcceptedEntry, ...AcceptedEntry[]]> {
  return groupBy(entries.filter(isAccepted), ({ grant }) => pairKey(grant));
}

/** Gives a party, and those among `all` that hold all of its pods and more. */
function widerParties(all: readonly Party[]): (party: Party) => Party[] {
  const sizeOf = ({ podLabels }: Party): number => Object.keys(podLabels).length;
  const distinct = [...new Map(all.map((party) => [selectorKey(party), party])).values()];
  const byNamespace = groupBy(
    distinct.sort((left, right) => sizeOf(left) - sizeOf(right)),
    ({ namespace }) => namespace,
  );
  return (party) => {
    const found = [party];
    for (const other of byNamespace.get(party.namespace) ?? []) {
      if (sizeOf(other) >= sizeOf(party)) break;
      if (covers(other, party)) found.push(other);
    }
    return found;
  };
}

function byPort(
  old: ReadonlyMap<number, Allowance[]>,
  fresh: ReadonlyMap<number, Allowance[]>,
): { old: Allowance[]; fresh: Allowance[] }[] {
  return [...new Set([...old.keys(), ...fresh.keys()])]
    .sort((left, right) => left - right)
    .map((port) => ({ old: old.get(port) ?? [], fresh: fresh.get(port) ?? [] }));
}

function allowancesOf(
  entries: readonly AcceptedEntry[],
  own: ReadonlySet<AcceptedEntry>,
): Map<number, Allowance[]> {
  const authenticated = new Set(entries.flatMap(({ grant }) => (grant.authentication ? grant.ports : [])));
  const allowances = entries.flatMap((record) => {
    const { ports, expiresAt: expiry = Infinity } = record.grant;
    return scopesOf(record.grant).flatMap((scope) =>
      [...new Set(ports)].map((port) => ({
        record,
        port,
        scope,
        expiry,
        authentication: authenticated.has(port),
        owners: ownersOf(record.grant),
        isWider: !own.has(record),
      })),
    );
  });
  return groupBy(allowances, ({ port }) => port);
}

/** What is left of `scope` once `others` are taken out of it, unless that is nothing. */
function remainder(
  { record, port }: Allowance,
  scope: Scope,
  others: readonly Allowance[],
): Slice | undefined {
  const overlaps = others.flatMap((other) => intersect(scope, other.scope) ?? []);
  if (isCovered(scope, overlaps)) return undefined;
  const { subject, target, protocol } = record.grant;
  const except = [...new Map(overlaps.map((overlap) => [scopeKey(overlap), overlap])).values()];
  return { subject, target, protocol, ports: [port], scope, except };
}

function onlyIn(side: readonly Allowance[], other: readonly Allowance[]): (Slice & Terms)[] {
  const shared = new Set(other.map(({ scope }) => scopeKey(scope)));
  return side.flatMap((allowance) => {
    const { record, scope, authentication, isWider } = allowance;
    const slice = isWider || shared.has(scopeKey(scope)) ? undefined : remainder(allowance, scope, other);
    return slice ? [{ ...slice, record, authentication }] : [];
  });
}

/** A request lasts as long as its longest-lived grant, so leave out the requests that a longer-lived grant covers. */
function withOtherTerms(
  old: readonly Allowance[],
  fresh: readonly Allowance[],
): Omit<TermsChange, 'isCatalogChanged'>[] {
  const [oldKeys, freshKeys] = [new Set(old.map(allowanceKey)), new Set(fresh.map(allowanceKey))];
  const added = fresh.filter((allowance) => !oldKeys.has(allowanceKey(allowance)));
  const changes = new Map<string, Omit<TermsChange, 'isCatalogChanged'>>();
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

function termsKey({ record, authentication }: Terms): string {
  return JSON.stringify([record.document.file, record.name, record.grant.expiresAt, authentication]);
}

function mergePorts<T extends Slice>(slices: readonly T[], keyOf: (slice: T) => string): T[] {
  const alike = groupBy(slices, (slice) =>
    [pairKey(slice), keyOf(slice), ...[slice.scope, ...slice.except].map(scopeKey)].join('\n'),
  );
  return [...alike.values()]
    .map((group) => ({ ...group[0], ports: group.flatMap(({ ports }) => ports) }))
    .sort(byTargetAndSubject);
}
