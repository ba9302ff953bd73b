import type { Party, Protocol } from '../api/grant.ts';
import { formatService } from '../api/service.ts';
import { groupBy } from '../document/group-by.ts';
import { compareText } from '../document/text.ts';
import { isAccepted, podsOf, type AcceptedEntry, type Access, type Entry } from './model.ts';
import { intersect, isCovered, scopeKey, scopesOf, type Scope } from './routes.ts';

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
  readonly entry: AcceptedEntry;
  /** True when any grant on the port asks for it, since Cilium merges them. */
  readonly authentication: boolean;
}

/** Access that only one side has. */
export interface Move extends Slice, Terms {
  /** The grant of the same name on the other side. */
  readonly counterpart?: Entry;
}

/** Access that both sides have, with another expiry or authentication. */
export interface Change extends Slice {
  readonly before: Terms;
  readonly after: Terms;
}

export interface Diff {
  readonly gained: readonly Move[];
  readonly lost: readonly Move[];
  readonly changed: readonly Change[];
}

/** One scope that one grant allows on one port. */
interface Allowance extends Terms {
  readonly port: number;
  readonly scope: Scope;
  readonly expiry: number;
}

export function diffAccess(base: Access, head: Access): Diff {
  const [before, after] = [byPair(base), byPair(head)];
  const ports = [...new Set([...before.keys(), ...after.keys()])].flatMap((pair) =>
    byPort(before.get(pair) ?? [], after.get(pair) ?? []),
  );
  const gained = ports.flatMap(({ old, fresh }) => onlyIn(fresh, old));
  const lost = ports.flatMap(({ old, fresh }) => onlyIn(old, fresh));
  const changed = ports.flatMap(({ old, fresh }) => withOtherTerms(old, fresh));
  return {
    gained: withCounterparts(mergePorts(gained, termsKey), base),
    lost: withCounterparts(mergePorts(lost, termsKey), head),
    changed: mergePorts(changed, (change) => `${termsKey(change.before)} ${termsKey(change.after)}`),
  };
}

function pairKey({ subject, target, protocol }: Pick<Slice, 'subject' | 'target' | 'protocol'>): string {
  return `${podsOf(subject)} ${podsOf(target)} ${protocol}`;
}

function byPair({ entries }: Access): Map<string, AcceptedEntry[]> {
  return groupBy(entries.filter(isAccepted), ({ grant }) => pairKey(grant));
}

function byPort(base: AcceptedEntry[], head: AcceptedEntry[]): { old: Allowance[]; fresh: Allowance[] }[] {
  const [old, fresh] = [allowancesOf(base), allowancesOf(head)];
  return [...new Set([...old.keys(), ...fresh.keys()])]
    .sort((left, right) => left - right)
    .map((port) => ({ old: old.get(port) ?? [], fresh: fresh.get(port) ?? [] }));
}

function allowancesOf(entries: readonly AcceptedEntry[]): Map<number, Allowance[]> {
  const authenticated = new Set(entries.flatMap(({ grant }) => (grant.authentication ? grant.ports : [])));
  const allowances = entries.flatMap((entry) => {
    const { ports, expiresAt: expiry = Infinity } = entry.grant;
    return scopesOf(entry.grant).flatMap((scope) =>
      [...new Set(ports)].map((port) => ({
        entry,
        port,
        scope,
        expiry,
        authentication: authenticated.has(port),
      })),
    );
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
  const except = [...new Map(overlaps.map((overlap) => [scopeKey(overlap), overlap])).values()];
  return { subject, target, protocol, ports: [port], scope, except };
}

function onlyIn(side: readonly Allowance[], other: readonly Allowance[]): Move[] {
  const shared = new Set(other.map(({ scope }) => scopeKey(scope)));
  return side.flatMap((allowance) => {
    const { entry, scope, authentication } = allowance;
    const slice = shared.has(scopeKey(scope)) ? undefined : remainder(allowance, scope, other);
    return slice ? [{ ...slice, entry, authentication }] : [];
  });
}

/** A request lasts as long as its longest-lived grant, so each pair speaks only for what none outlives. */
function withOtherTerms(old: readonly Allowance[], fresh: readonly Allowance[]): Change[] {
  const [oldKeys, freshKeys] = [new Set(old.map(allowanceKey)), new Set(fresh.map(allowanceKey))];
  const added = fresh.filter((allowance) => !oldKeys.has(allowanceKey(allowance)));
  const changes = new Map<string, Change>();
  for (const before of old) {
    // Two allowances that are each on both sides cannot account for a difference.
    for (const after of freshKeys.has(allowanceKey(before)) ? added : fresh) {
      if (before.expiry === after.expiry && before.authentication === after.authentication) continue;
      const scope = intersect(before.scope, after.scope);
      if (!scope) continue;
      const slice = remainder(after, scope, [...outliving(old, before), ...outliving(fresh, after)]);
      if (slice)
        changes.set(`${scopeKey(scope)} ${before.expiry} ${after.expiry}`, { ...slice, before, after });
    }
  }
  return [...changes.values()];
}

function outliving(side: readonly Allowance[], { expiry }: Allowance): Allowance[] {
  return side.filter((other) => other.expiry > expiry);
}

function allowanceKey({ scope, expiry, authentication }: Allowance): string {
  return `${scopeKey(scope)} ${expiry} ${authentication}`;
}

function termsKey({ entry, authentication }: Terms): string {
  return JSON.stringify([entry.document.file, entry.name, entry.grant.expiresAt, authentication]);
}

function mergePorts<T extends Slice>(slices: readonly T[], keyOf: (slice: T) => string): T[] {
  const alike = groupBy(slices, (slice) =>
    [pairKey(slice), keyOf(slice), ...[slice.scope, ...slice.except].map(scopeKey)].join('\n'),
  );
  return [...alike.values()]
    .map((group) => ({ ...group[0], ports: group.flatMap(({ ports }) => ports) }))
    .sort(
      (left, right) =>
        compareText(formatService(left.target), formatService(right.target)) ||
        compareText(formatService(left.subject), formatService(right.subject)),
    );
}

function withCounterparts(moves: readonly Move[], other: Access): Move[] {
  const byName = new Map(other.entries.map((entry) => [entry.name, entry]));
  return moves.map((move) => ({ ...move, counterpart: byName.get(move.entry.name) }));
}
