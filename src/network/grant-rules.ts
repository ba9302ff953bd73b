import { NETWORK_PATH } from '../api/grant.ts';
import { pathToRegex } from '../api/route.ts';
import type { GrantEntry } from '../grant/entry.ts';
import { podsOfParty } from './pods.ts';
import { onePort, type PolicyRule, type RequestFilter, type Rules } from './policies/policy-rule.ts';

/** What a grant's two policies say, located in the grant's own file. */
export function rulesOfGrant({ document, verdict }: GrantEntry): Rules {
  if (verdict.outcome !== 'accepted' || verdict.grant.ports.length === 0)
    return { rules: [], isolations: [] };
  const { subject, target, ports, protocol, routes, authentication } = verdict.grant;
  const [caller, callee] = [podsOfParty(subject), podsOfParty(target)];
  const origin = { document, origin: 'grant' } as const;
  const filters = routes?.map((route): RequestFilter => ({
    http: { method: route.method, path: pathToRegex(route.path) },
    requests: { routes: [route], allowsAny: false, isNarrowed: false, gainsQueries: false },
  }));

  const rules = ports.flatMap((port, index): PolicyRule[] => {
    const portPath = [...NETWORK_PATH, 'ports', index];
    const at = { peer: portPath, port: portPath, http: portPath };
    const plain = { ...origin, at, denies: false, caller, callee, ports: onePort(port, protocol) };
    const ingress = {
      ...plain,
      direction: 'ingress',
      authentication: authentication ? 'required' : undefined,
    } as const;
    return [
      ...(subject.entity ? [] : [{ ...plain, direction: 'egress' } as const]),
      ...(filters?.map((filter, route) => ({
        ...ingress,
        filter,
        at: { ...at, http: [...NETWORK_PATH, 'http', route] },
      })) ?? [ingress]),
    ];
  });
  return { rules, isolations: [{ ...origin, path: ['spec', 'target'], direction: 'ingress', pods: callee }] };
}
