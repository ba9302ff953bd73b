import { MAX_PORTS, MAX_ROUTES, type GrantSpec } from '../../api/grant-schema.ts';
import { formatRoute, SUBTREE } from '../../api/route.ts';
import { formatService, type Service } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { printable } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import type { Facts } from '../../grant/facts.ts';
import { remark } from '../../network/describe.ts';
import { keyOfEnds } from '../../network/network.ts';
import { EndsIndex } from '../../network/pods-index.ts';
import { openConditions } from '../../network/pods.ts';
import { ROUTE_METHODS } from '../../network/policies/http.ts';
import { isCovered, scopesOf, WHOLE_PORT, type Scope } from '../../network/scopes.ts';
import { takeName } from '../../repo/plan/names.ts';
import { obstaclesToSpec } from '../../repo/review/grant.ts';
import type { AllowedCall, UnimportedRule } from './allowed-calls.ts';
import type { ServiceFinder } from './services.ts';

/** Part of a call that needs a new grant, and fits in one. */
export interface WantedCall extends AllowedCall {
  readonly subject: Service;
  readonly target: Service;
}

export interface Choice {
  readonly wanted: readonly WantedCall[];
  /** The calls that the new grants and the existing ones cover. */
  readonly carried: readonly AllowedCall[];
  readonly left: readonly UnimportedRule[];
}

/** Judges a port at a time, so that one port over a ceiling does not take the others with it. */
export function chooseCalls(
  calls: readonly AllowedCall[],
  serviceOf: ServiceFinder,
  facts: Facts,
  expiresAt?: number,
): Choice {
  const wanted: WantedCall[] = [];
  const carried: AllowedCall[] = [];
  const left: UnimportedRule[] = [];
  const chosen = new EndsIndex<WantedCall>();

  // The widest first, so that a grant for a whole namespace saves one for each of its services.
  for (const call of calls.toSorted((one, other) => countSelectorTerms(one) - countSelectorTerms(other))) {
    const missing = missingParts(call, chosen.near(call));
    const named = missing.length > 0 ? (explainShadowing(call) ?? nameParts(call, missing, serviceOf)) : [];
    const refusal =
      typeof named === 'string'
        ? named
        : named.map((part) => refusalOf(toSpec(part, [part.port], expiresAt), facts)).find(Boolean);
    if (refusal !== undefined) {
      for (const half of call.halves) left.push({ ...remark(half, 'peer', refusal), call: keyOfEnds(call) });
      continue;
    }
    carried.push(call);
    for (const part of named as WantedCall[]) {
      wanted.push(part);
      chosen.add(part);
    }
  }
  return { wanted, carried, left };
}

/** An owner chose those routes. A grant for every request would void them for good, where the rule can still be deleted. */
function explainShadowing({ routes, routed: [existing], port }: AllowedCall): string | undefined {
  const allowsAny = !routes || ROUTE_METHODS.every((method) => isCovered({ method, path: SUBTREE }, routes));
  if (!existing || !allowsAny) return undefined;
  const name = printable(textAt(existing.document.value, 'metadata', 'name') ?? '');
  return `a grant for every request on port ${port} would void the routes of grant ${name}, as the ingress rule does today: add the routes in use to that grant, and delete or narrow the rule`;
}

function countSelectorTerms({ caller, callee }: AllowedCall): number {
  return [caller, callee].flatMap(({ labels, conditions }) => [...Object.keys(labels), ...conditions]).length;
}

/** A call less what is granted or chosen already, in pieces that fit a grant. */
function missingParts(call: AllowedCall, nearby: readonly AllowedCall[]): AllowedCall[] {
  const wider = nearby.filter(
    (other) =>
      other.port === call.port &&
      other.protocol === call.protocol &&
      (other.authentication || !call.authentication) &&
      openConditions(other.caller, call.caller)?.length === 0 &&
      openConditions(other.callee, call.callee)?.length === 0,
  );
  const granted = call.granted.filter(({ authentication }) => authentication ?? !call.authentication);
  const scopes: Scope[] = [
    ...wider.flatMap(scopesOf),
    ...granted.flatMap(({ filter }) => scopesOf(filter?.requests ?? {})),
  ];
  if (!call.routes) return isCovered(WHOLE_PORT, scopes) ? [] : [call];
  const missing = call.routes.filter((route) => !isCovered(route, scopes));
  return chunks(missing, MAX_ROUTES).map((routes) => ({ ...call, routes }));
}

export function nameParts(
  { caller, callee }: AllowedCall,
  parts: readonly AllowedCall[],
  serviceOf: ServiceFinder,
): WantedCall[] | string {
  const [subject, target] = [serviceOf(caller), serviceOf(callee)];
  if (typeof subject === 'string') return subject;
  return typeof target === 'string' ? target : parts.map((part) => ({ ...part, subject, target }));
}

/** One grant for all the ports on which a call has the same routes. */
export function draftGrants(
  wanted: readonly WantedCall[],
  usedNames: Iterable<string>,
  expiresAt?: number,
): { name: string; spec: GrantSpec }[] {
  const names = new Set(usedNames);
  const alike = groupBy(wanted, (call) =>
    [keyOfEnds(call), call.protocol, call.authentication, call.routes?.map(formatRoute).sort()].join(' '),
  );
  return [...alike.values()].flatMap((group) => {
    const ports = group.map(({ port }) => port).sort((one, other) => one - other);
    return chunks(ports, MAX_PORTS).map((some) => ({
      name: takeName(group[0], names),
      spec: toSpec(group[0], some, expiresAt),
    }));
  });
}

function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

function toSpec(
  { target, subject, protocol, routes, authentication }: WantedCall,
  ports: number[],
  expiresAt?: number,
): GrantSpec {
  const network = {
    ports,
    ...(protocol !== 'TCP' && { protocol }),
    ...(routes && { http: [...routes] }),
    ...(authentication && { authentication: { mode: 'required' as const } }),
  };
  const expiry = expiresAt === undefined ? {} : { expiresAt: formatInstant(expiresAt) };
  return {
    target,
    subject,
    capability: { network },
    ...expiry,
    reason: 'Imported from hand-written policies',
  };
}

function refusalOf(spec: GrantSpec, facts: Facts): string | undefined {
  const [finding] = obstaclesToSpec(spec, facts);
  const call = `${formatService(spec.subject)} to ${formatService(spec.target)}`;
  return finding && `the gate would refuse ${call} (${finding.reason}): ${finding.message}`;
}
