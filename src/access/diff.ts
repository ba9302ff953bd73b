import type { Protocol } from '../api/grant.ts';
import { formatService } from '../api/service.ts';
import { groupBy } from '../document/group-by.ts';
import { compareText } from '../document/text.ts';
import { podsOf, type Party } from '../parties/party.ts';
import { isAccepted, type AcceptedRecord, type Access, type GrantRecord } from './model.ts';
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
  readonly record: AcceptedRecord;
  /** True when any grant on the port asks for it, since Cilium merges them. */
  readonly authentication: boolean;
}

/** Access that only one side has. */
export interface Move extends Slice, Terms {
  /** The grant of the same name on the other side. */
  readonly counterpart?: GrantRecord;
}

/** Access that both sides have, with another expiry or authentication. */
export interface TermsChange extends Slice {
  readonly before: Terms;
  readonly after: Terms;
}

export interface Diff {
  readonly gained: readonly Move[];
  readonly lost: readonly Move[];
  readonly changed: readonly TermsChange[];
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

function byPair({ records }: Access): Map<string, AcceptedRecord[]> {
  return groupBy(records.filter(isAccepted), ({ grant }) => pairKey(grant));
}

function byPort(base: AcceptedRecord[], head: AcceptedRecord[]): { old: Allowance[]; fresh: Allowance[] }[] {
  const [old, fresh] = [allowancesOf(base), allowancesOf(head)];
  return [...new Set([...old.keys(), ...fresh.keys()])]
    .sort((left, right) => left - right)
    .map((port) => ({ old: old.get(port) ?? [], fresh: fresh.get(port) ?? [] }));
}

function allowancesOf(records: readonly AcceptedRecord[]): Map<number, Allowance[]> {
  const authenticated = new Set(records.flatMap(({ grant }) => (grant.authentication ? grant.ports : [])));
  const allowances = records.flatMap((record) => {
    const { ports, expiresAt: expiry = Infinity } = record.grant;
    return scopesOf(record.grant).flatMap((scope) =>
      [...new Set(ports)].map((port) => ({
        record,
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

function onlyIn(side: readonly Allowance[], other: readonly Allowance[]): Move[] {
  const shared = new Set(other.map(({ scope }) => scopeKey(scope)));
  return side.flatMap((allowance) => {
    const { record, scope, authentication } = allowance;
    const slice = shared.has(scopeKey(scope)) ? undefined : remainder(allowance, scope, other);
    return slice ? [{ ...slice, record, authentication }] : [];
  });
}

/** A request lasts as long as its longest-lived grant, so leave out the requests that a longer-lived grant covers. */
function withOtherTerms(old: readonly Allowance[], fresh: readonly Allowance[]): TermsChange[] {
  const [oldKeys, freshKeys] = [new Set(old.map(allowanceKey)), new Set(fresh.map(allowanceKey))];
  const added = fresh.filter((allowance) => !oldKeys.has(allowanceKey(allowance)));
  const changes = new Map<string, TermsChange>();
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

function termsKey({ record, authentication }: Terms): string {
  return JSON.stringify([record.document.file, record.name, record.grant.expiresAt, authentication]);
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
  const byName = new Map(other.records.map((record) => [record.name, record]));
  return moves.map((move) => ({ ...move, counterpart: byName.get(move.record.name) }));
}
