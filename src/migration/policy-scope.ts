import { peerOf, type Pods, type PolicyRule, type Ports } from '../cilium/read/policy-rule.ts';
import { printable } from '../document/text.ts';
import type { Platform } from '../repository/platform.ts';

// Kubernetes, OpenShift and Gardener.
const DNS_PORTS = [53, 5353, 8053];

/** An allow that reaches beyond its own team, for all that the environments say, and is not for DNS. */
export function crossesTeams(rule: PolicyRule, { parties }: Platform): boolean {
  if (rule.denies || rule.origin === 'clusterwide') return false;
  // A committed copy of a rendered policy outlives its grant, even inside one team.
  if (rule.origin === 'rendered') return true;
  if (rule.caller.namespace === rule.callee.namespace) return false;

  const teamsOf = ({ namespace = '' }: Pods): string[] => parties.ownersOf(namespace).map(({ team }) => team);
  const [callers, callees] = [teamsOf(rule.caller), teamsOf(rule.callee)];
  if (callees.length === 0) return !isDns(rule);
  return callers.length === 0 || new Set([...callers, ...callees]).size > 1;
}

function isDns(rule: PolicyRule): boolean {
  const { first, last } = rule.ports;
  const namesResolver = peerOf(rule).conditions?.some(
    ({ key, operator, values }) => key === 'k8s-app' && operator === 'In' && values.join() === 'kube-dns',
  );
  return (
    rule.direction === 'egress' && ((first === last && DNS_PORTS.includes(first)) || namesResolver === true)
  );
}

export function describePods({ namespace, service }: Pods): string {
  return printable(`${service ?? 'pods'} in ${namespace ?? 'any namespace'}`);
}

export function describeCall({ caller, callee }: { caller: Pods; callee: Pods }): string {
  return `${describePods(caller)} to ${describePods(callee)}`;
}

export function describePorts({ first, last, protocols }: Ports): string {
  if (protocols.length === 0) return 'a protocol other than TCP and UDP';
  const protocol = protocols.length === 1 ? `/${protocols.join()}` : '';
  if (first === last) return `port ${first}${protocol}`;
  return first === 1 && last === 65535 ? 'every port' : `ports ${first}-${last}${protocol}`;
}

export function placeOf({ document, at }: PolicyRule): string {
  return `${printable(document.file)}:${document.lineOf(at.peer)}`;
}
