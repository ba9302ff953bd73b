import { hasNetwork, NETWORK_PATH } from '../api/grant.ts';
import { formatRoute, pathToRegex } from '../api/route.ts';
import { memoize } from '../base/collections.ts';
import { isAccepted, type AcceptedEntry, type GrantEntry } from '../grant/entry.ts';
import type { Direction } from '../grant/labels.ts';
import { hasHalf } from '../grant/parties/party.ts';
import { podsOfParty, type Ends } from './pods.ts';
import { onePort, type Isolation, type PolicyRule, type RequestFilter } from './policies/policy-rule.ts';

/** What a grant's policies say, located in its own file. A target that has no half still has its rules, as its consent. */
export function rulesOfGrant(entry: AcceptedEntry, { caller, callee }: Ends): PolicyRule[] {
  const { document, grant } = entry;
  const filters = grant.routes?.map((route) => filterOfRoute(formatRoute(route)));
  const authentication = grant.authentication ? 'required' : undefined;
  return grant.ports.flatMap((port, portIndex) => {
    const ports = onePort(port, grant.protocol);
    const ruleFor = (direction: Direction, filter?: RequestFilter, routeIndex?: number): PolicyRule => ({
      document,
      origin: 'grant',
      entry,
      at: fieldsAt(`${portIndex} ${routeIndex ?? ''}`),
      direction,
      denies: false,
      caller,
      callee,
      ports,
      filter,
      authentication: direction === 'ingress' ? authentication : undefined,
    });
    return [
      ...(hasHalf(grant.subject) ? [ruleFor('egress')] : []),
      ...(filters?.map((filter, index) => ruleFor('ingress', filter, index)) ?? [ruleFor('ingress')]),
    ];
  });
}

/** Whether a grant's ingress half puts its target under default deny. */
export function isIsolating(entry: GrantEntry): entry is AcceptedEntry {
  return isAccepted(entry) && hasNetwork(entry.grant) && !entry.grant.isAdditive && hasHalf(entry.target);
}

export function isolationOfGrant(entry: AcceptedEntry): Isolation {
  const { document, target } = entry;
  const pods = podsOfParty(target);
  return { document, origin: 'grant', entry, path: ['spec', 'target'], direction: 'ingress', pods };
}

// These two are shared between grants, which saves most of the memory of their rules.
const filterOfRoute = memoize((text): RequestFilter => {
  const [method = '', path = ''] = text.split(' ');
  const route = { method, path };
  const requests = { routes: [route], allowsAny: false, isNarrowed: false, gainsQueries: false };
  return { route, http: { method, path: pathToRegex(path) }, requests };
});

const fieldsAt = memoize((indexes): PolicyRule['at'] => {
  const [portIndex, routeIndex] = indexes.split(' ');
  const port = [...NETWORK_PATH, 'ports', Number(portIndex)];
  return { peer: port, port, http: routeIndex ? [...NETWORK_PATH, 'http', Number(routeIndex)] : port };
});
