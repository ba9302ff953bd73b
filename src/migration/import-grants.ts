import { isCovered, scopesOf, WHOLE_PORT } from '../access/routes.ts';
import { MAX_PORTS, MAX_ROUTES, type GrantSpec } from '../api/grant-schema.ts';
import type { Grant } from '../api/grant.ts';
import { formatRoute } from '../api/route.ts';
import { formatService } from '../api/service.ts';
import { takeName } from '../authoring/names.ts';
import type { PolicyRule, Remark } from '../cilium/read/policy-rule.ts';
import { groupBy } from '../document/group-by.ts';
import { obstaclesToSpec } from '../gate/review.ts';
import { factsOf, type Platform } from '../repository/platform.ts';
import type { Facts } from '../rules/facts.ts';
import { formatInstant } from '../schema/instant.ts';
import { findCalls, notesOn, remark, type AllowedCall } from './allowed-calls.ts';
import { fewestRoutes } from './policy-routes.ts';

export interface ImportInput {
  readonly rules: readonly PolicyRule[];
  readonly platform: Platform;
  readonly now: number;
  /** The accepted grants that are there already. */
  readonly existing: readonly Grant[];
  readonly usedNames: Iterable<string>;
  readonly expiresAt?: number;
}

export interface ImportPlan {
  readonly grants: readonly { readonly name: string; readonly spec: GrantSpec }[];
  /** Existing grants that cover some of the traffic. */
  readonly reused: ReadonlySet<Grant>;
  /** Cross-team rules, or parts of them, that are not carried over. */
  readonly left: readonly Remark[];
  readonly notes: readonly Remark[];
  readonly gainsQueries: boolean;
}

export function planImport({
  rules,
  platform,
  now,
  existing,
  usedNames,
  expiresAt,
}: ImportInput): ImportPlan {
  const { calls, left } = findCalls(rules, platform);
  const facts = factsOf(platform, now);
  const existingByCall = groupBy(existing, callOf);
  const reused = new Set<Grant>();
  const carried = new Set<PolicyRule>();
  const wanted: AllowedCall[] = [];

  // Judged a port at a time, so that one port over a ceiling does not take the others with it.
  for (const onPort of groupBy(calls, (call) => `${callOf(call)} ${call.port}`).values()) {
    const [first] = onPort;
    const granted = (existingByCall.get(callOf(first)) ?? []).filter(({ ports }) =>
      ports.includes(first.port),
    );
    for (const grant of granted) reused.add(grant);
    const missing = missingCalls(onPort, granted);
    const refusal = missing
      .map((call) => refusalOf(toSpec(call, [call.port], expiresAt), facts))
      .find(Boolean);
    if (refusal === undefined) wanted.push(...missing);
    for (const half of new Set(onPort.flatMap(({ halves }) => halves))) {
      if (refusal === undefined) carried.add(half);
      else left.push(remark(half, 'peer', refusal));
    }
  }

  const names = new Set(usedNames);
  const alike = groupBy(
    wanted,
    (call) => `${callOf(call)} ${call.routes?.map(formatRoute).sort().join(' ') ?? ''}`,
  );
  const grants = [...alike.values()].flatMap((group) => {
    const ports = group.map(({ port }) => port).sort((one, other) => one - other);
    return chunks(ports, MAX_PORTS).map((some) => ({
      name: takeName(group[0], names),
      spec: toSpec(group[0], some, expiresAt),
    }));
  });
  const gainsQueries = wanted.some(({ halves }) => halves.some(({ requests }) => requests?.gainsQueries));
  return { grants, reused, left, notes: [...carried].flatMap(notesOn), gainsQueries };
}

function callOf({ subject, target, protocol, authentication }: AllowedCall | Grant): string {
  return [formatService(subject), formatService(target), protocol, authentication].join(' ');
}

/** The union of the calls on one port, less what is granted, in pieces that fit a grant. */
function missingCalls(
  calls: readonly [AllowedCall, ...AllowedCall[]],
  granted: readonly Grant[],
): AllowedCall[] {
  const scopes = granted.flatMap(scopesOf);
  const plain = calls.find(({ routes }) => !routes);
  if (plain) return isCovered(WHOLE_PORT, scopes) ? [] : [plain];
  const missing = fewestRoutes(calls.flatMap(({ routes }) => routes ?? [])).filter(
    (route) => !isCovered(route, scopes),
  );
  return chunks(missing, MAX_ROUTES).map((routes) => ({ ...calls[0], routes }));
}

function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

function toSpec(
  { target, subject, protocol, routes, authentication }: AllowedCall,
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
