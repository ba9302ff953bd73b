import type { FieldPath } from '../base/value.ts';
import { isSure, type RuleHit, type Side } from './network.ts';
import { matchesRegex } from './policies/http.ts';
import type { RuleSource, PolicyRule } from './policies/policy-rule.ts';
import type { Request } from './request.ts';

/** What one side does to a call, and the rule that decides it. */
export interface SideVerdict {
  readonly verdict: 'allowed' | 'denied' | 'unknown';
  readonly cause:
    'allow' | 'open' | 'deny' | 'default-deny' | 'filter' | 'redirect' | 'conflict' | 'other-kind';
  /** Absent only where no policy has a say. */
  readonly by?: RuleSource & { readonly path: FieldPath };
  /** What an unknown verdict depends on. */
  readonly doubts: readonly string[];
}

/** With no request, the question is whether the caller can connect at all. */
export function decide(side: Side, request?: Request): SideVerdict {
  const denial = side.denies.find(isSure);
  if (denial) return { verdict: 'denied', cause: 'deny', by: locateRule(denial.rule, 'peer'), doubts: [] };
  const otherwise = decideAllows(side, request);
  const [possible] = side.denies;
  if (!possible || otherwise.verdict === 'denied') return otherwise;
  return {
    verdict: 'unknown',
    cause: 'deny',
    by: locateRule(possible.rule, 'peer'),
    doubts: possible.doubts,
  };
}

function decideAllows({ allows, defaultDeny }: Side, request?: Request): SideVerdict {
  const proxied = allows.find((hit) => isSure(hit) && hit.rule.filter?.http);
  if (proxied && request?.isRedirected)
    return { verdict: 'denied', cause: 'redirect', by: locateRule(proxied.rule, 'http'), doubts: [] };

  const admitting = allows.flatMap((hit) => admit(hit, request) ?? []);
  const sure = admitting.filter(isSure);
  const allowedBy = ({ rule }: RuleHit) => locateRule(rule, request && rule.filter ? 'http' : 'peer');
  const best = sure.find(({ rule }) => rule.origin !== 'hand-written') ?? sure[0];
  if (best) return { verdict: 'allowed', cause: 'allow', by: allowedBy(best), doubts: [] };
  if (!defaultDeny) return { verdict: 'allowed', cause: 'open', doubts: [] };

  const [possible] = admitting.sort((left, right) => left.doubts.length - right.doubts.length);
  if (possible)
    return { verdict: 'unknown', cause: 'allow', by: allowedBy(possible), doubts: possible.doubts };
  const { isolation: by, doubts } = defaultDeny;
  if (doubts.length > 0) return { verdict: 'unknown', cause: 'default-deny', by, doubts };
  return proxied
    ? { verdict: 'denied', cause: 'filter', by: locateRule(proxied.rule, 'http'), doubts }
    : { verdict: 'denied', cause: 'default-deny', by, doubts };
}

/** The hit, with what else it depends on for this request. Undefined if its filter stops the request. */
function admit(hit: RuleHit, request?: Request): RuleHit | undefined {
  const { http, also } = hit.rule.filter ?? {};
  if (!request) return hit;
  const target = request.reading + request.path.replace(/^[^?]*/, '');
  // A CONNECT request has no path, so only a rule that asks for none can match it.
  const matchesPath =
    request.method === 'CONNECT' ? http?.path === '.*' : http && matchesRegex(http.path, target);
  if (http && !(matchesPath && matchesRegex(http.method, request.method))) return undefined;
  return also === undefined ? hit : { ...hit, doubts: [...hit.doubts, `the rule's ${also}`] };
}

export function locateRule(
  { document, origin, at: paths }: PolicyRule,
  field: keyof PolicyRule['at'],
): SideVerdict['by'] {
  return { document, origin, path: paths[field] };
}
