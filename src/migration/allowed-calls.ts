import type { Protocol } from '../api/grant.ts';
import { formatRoute, METHODS, type Route } from '../api/route.ts';
import { formatEnvironment, type Service } from '../api/service.ts';
import {
  extraLabels,
  includesPort,
  peerOf,
  type Pods,
  type PolicyRule,
  type Remark,
} from '../cilium/read/policy-rule.ts';
import { quote } from '../document/text.ts';
import type { Platform } from '../repository/platform.ts';
import { indexRules, pairRules, type Pair } from './policy-pairs.ts';
import { crossesTeams, describeCall, describePorts, placeOf } from './policy-scope.ts';

/** Ten grants' worth. A wider range was never a list of ports that a service listens on. */
const MAX_RANGE = 400;

/** What a pair of rules allows between two services on one port. */
export interface AllowedCall {
  readonly subject: Service;
  readonly target: Service;
  readonly protocol: Protocol;
  readonly port: number;
  readonly routes?: readonly Route[];
  readonly authentication: boolean;
  readonly halves: Pair['halves'];
}

/** The traffic that both halves allow and a grant can say, and why the other cross-team rules gave none. */
export function findCalls(
  rules: readonly PolicyRule[],
  platform: Platform,
): { calls: AllowedCall[]; left: Remark[] } {
  const crossing = rules.filter((rule) => crossesTeams(rule, platform));
  const obstacles = new Map(crossing.map((rule) => [rule, obstacleOf(rule, platform)]));
  const { pairs, lone } = pairRules(crossing);
  const restrictionsOn = indexRules(rules.filter(({ denies, authentication }) => denies || authentication));

  const usable = pairs.filter(({ halves }) => halves.every((half) => !obstacles.get(half)));
  const results = usable.map((pair) => callsOf(pair, restrictionsOn(pair.caller, pair.callee), platform));

  // A usable rule whose other halves are all unusable is reported once.
  const paired = new Set(usable.flatMap(({ halves }) => halves));
  const stranded = new Map(
    pairs.flatMap(({ halves: [egress, ingress] }) => [
      [egress, ingress] as const,
      [ingress, egress] as const,
    ]),
  );
  const perRule = crossing.flatMap((rule) => {
    const [obstacle, unshared, other] = [obstacles.get(rule), lone.get(rule), stranded.get(rule)];
    if (obstacle) return [obstacle];
    if (peerOf(rule).namespace === undefined)
      return [
        remark(
          rule,
          'peer',
          'names no namespace for its peers: only those whose own rule names this namespace get a grant',
        ),
      ];
    if (unshared) return [remark(rule, unshared, explainLone(rule, unshared))];
    if (!other || paired.has(rule)) return [];
    return [remark(rule, 'peer', `its other half, at ${placeOf(other)}, is not carried over`)];
  });
  return {
    calls: results.flatMap(({ calls }) => calls),
    left: [...perRule, ...results.flatMap(({ left }) => left)],
  };
}

/** Where the grants for a rule allow less than it does. */
export function notesOn(rule: PolicyRule): Remark[] {
  const notes: Remark[] = [];
  if (rule.caller.service === undefined || rule.callee.service === undefined) {
    const message = `allows ${describeCall(rule)}: only the services that the other half names get a grant`;
    notes.push(remark(rule, 'peer', message));
  } else if (rule.ports.first < rule.ports.last) {
    const message = `allows ${describePorts(rule.ports)}: only those that the other half allows are granted`;
    notes.push(remark(rule, 'port', message));
  }
  if (rule.requests?.isNarrowed) {
    const { routes } = rule.requests;
    const paths = [...new Set(routes.map(({ path }) => path))];
    const shown =
      routes.length === paths.length * METHODS.length
        ? `the ${METHODS.length} standard methods on ${paths.join(', ')}`
        : routes.map(formatRoute).join(', ');
    notes.push(remark(rule, 'http', `read as ${shown}, which is narrower`));
  }
  return notes;
}

export function remark({ document, at }: PolicyRule, field: keyof PolicyRule['at'], message: string): Remark {
  return { document, path: at[field], message };
}

function obstacleOf(rule: PolicyRule, { parties }: Platform): Remark | undefined {
  const ends = [rule.caller, rule.callee];
  const unknown = ends.find(
    ({ namespace }) => namespace !== undefined && parties.ownersOf(namespace).length === 0,
  );
  if (unknown) {
    const message = `no environment has the namespace ${quote(unknown.namespace ?? '')}: add one if it is a team's, or keep this rule`;
    return remark(rule, 'peer', message);
  }
  const labels = ends.flatMap(extraLabels).map(quote);
  if (labels.length === 0) return rule.obstacle;
  return remark(
    rule,
    'peer',
    `a grant cannot select by ${labels.join(', ')}, and would open more pods without it`,
  );
}

function explainLone(rule: PolicyRule, unshared: keyof PolicyRule['at']): string {
  const other = rule.direction === 'egress' ? 'ingress' : 'egress';
  const detail = {
    peer: ": name the directory that holds the other team's policies too, or delete this rule",
    port: ` on ${describePorts(rule.ports)}`,
    http: ' for these requests',
  };
  return `a lone half: no ${other} rule allows ${describeCall(rule)}${detail[unshared]}`;
}

function callsOf(
  pair: Pair,
  restrictions: readonly PolicyRule[],
  platform: Platform,
): { calls: AllowedCall[]; left: Remark[] } {
  const { halves, ports, routes } = pair;
  const leave = (field: keyof PolicyRule['at'], message: string): Remark[] =>
    halves.map((half) => remark(half, field, message));

  const subject = serviceOf(pair.caller, platform);
  if (typeof subject === 'string') return { calls: [], left: leave('peer', subject) };
  const target = serviceOf(pair.callee, platform);
  if (typeof target === 'string') return { calls: [], left: leave('peer', target) };
  if (ports.last - ports.first >= MAX_RANGE) {
    const message = `both halves allow ${describePorts(ports)}, and a grant lists each one: name the ports in use`;
    return { calls: [], left: leave('port', message) };
  }

  const calls: AllowedCall[] = [];
  const left: Remark[] = [];
  for (const protocol of ports.protocols) {
    for (let port = ports.first; port <= ports.last; port++) {
      // Cilium lets a rule inherit authentication from any other that covers the same traffic.
      const onPort = restrictions.filter((rule) => includesPort(rule.ports, port, protocol));
      const deny = onPort.find(({ denies }) => denies);
      if (deny)
        left.push(
          ...leave(
            'port',
            `the rule at ${placeOf(deny)} may deny ${describeCall(pair)} here, and a grant has no exceptions`,
          ),
        );
      else calls.push({ subject, target, protocol, port, routes, authentication: onPort.length > 0, halves });
    }
  }
  return { calls, left };
}

/** The service that these pods are, or why that is not known. */
function serviceOf({ namespace = '', service }: Pods, platform: Platform): Service | string {
  if (service === undefined)
    return `neither half names a service in ${namespace}: select one by its ${platform.settings.serviceLabel} label`;
  const { parties, settings } = platform;
  const owners = parties.ownersOf(namespace);
  // One team may keep several environments in a namespace, and then the service tells them apart.
  const isShared = owners.length > 1 && new Set(owners.map(({ team }) => team)).size === 1;
  const [owner, rival] = isShared
    ? parties.identify(namespace, { [settings.serviceLabel]: service })
    : owners;
  if (!owner || rival)
    return `namespace ${namespace} is ambiguous: it could be ${owners.map(formatEnvironment).join(' or ')}`;
  return { team: owner.team, product: owner.product, stage: owner.stage, service };
}
