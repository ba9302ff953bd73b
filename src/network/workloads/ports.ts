import type { Grant } from '../../api/grant.ts';
import { unique } from '../../base/collections.ts';
import { listFew, printable } from '../../base/text.ts';
import { hasHalf, hasLabels, type Labels, type Party } from '../../grant/parties/party.ts';
import { formatObject, resolvePort } from './compare.ts';
import type { KubernetesService, NamespacedObject, Workload } from './read.ts';

const MOST_LISTED = 8;

/** Whether a Service sends to a party's pods. With none of those given, its selector has to tell. */
export function sendsTo(
  { selector }: KubernetesService,
  party: Party,
  selected: readonly Workload[],
): boolean {
  if (Object.keys(selector).length === 0 || !hasHalf(party)) return false;
  return selected.length > 0
    ? selected.some(({ podLabels }) => hasLabels(podLabels, selector))
    : hasLabels(selector, party.podLabels) || hasLabels(party.podLabels, selector);
}

const AMBIENT_LABEL = 'istio.io/dataplane-mode';
const AMBIENT_PORT = 15008;

/** Why a grant's ports do not open a call between pods in Istio's ambient mesh. */
export function explainAmbientPort(
  { ports, protocol }: Grant,
  ends: readonly (readonly Workload[])[],
  namespaces: ReadonlyMap<string, Labels>,
): string | undefined {
  if (protocol !== 'TCP' || ports.includes(AMBIENT_PORT)) return undefined;
  if (!ends.every((pods) => pods.some((each) => isInMesh(each, namespaces)))) return undefined;
  return `these pods are in Istio's ambient mesh, so a policy sees their calls on port ${AMBIENT_PORT}: add that port, which takes in all of theirs, and no http`;
}

export function isAmbientPort(
  port: number,
  selected: readonly Workload[],
  namespaces: ReadonlyMap<string, Labels>,
): boolean {
  return port === AMBIENT_PORT && selected.some((each) => isInMesh(each, namespaces));
}

function isInMesh({ podLabels, namespace }: Workload, namespaces: ReadonlyMap<string, Labels>): boolean {
  return (podLabels[AMBIENT_LABEL] ?? namespaces.get(namespace)?.[AMBIENT_LABEL]) === 'ambient';
}

/** Why a port is not one of the `selected` pods, which `services` send to. Undefined if it is, or may be. */
export function explainWrongPort(
  port: number,
  protocol: string,
  selected: readonly Workload[],
  services: readonly KubernetesService[],
  granted: readonly number[],
): { message: string; evidence: readonly NamespacedObject[] } | undefined {
  const mappings = services.flatMap((service) => service.ports.map((mapping) => ({ ...mapping, service })));
  // A container need not declare a port, so a Service's targetPort counts too.
  const known = [
    ...selected.flatMap(({ ports }) => ports),
    ...mappings.flatMap(({ targetPort, protocol }) =>
      typeof targetPort === 'number' ? { port: targetPort, protocol } : [],
    ),
  ];
  const isWanted = (each: { port: number; protocol: string }): boolean =>
    each.port === port && each.protocol === protocol;
  // A named targetPort may be another number in some of the pods.
  for (const { targetPort, service } of mappings.filter((each) => each.protocol === protocol)) {
    const numbers = resolvePort(targetPort, protocol, selected);
    const missing = numbers.filter((number) => !granted.includes(number));
    if (!numbers.includes(port) || missing.length === 0) continue;
    const message = `${formatObject(service)} sends to ${printable(String(targetPort))}, which in some of these pods is not ${port}: add ${missing.join(' and ')}`;
    return { message, evidence: [service, ...selected] };
  }
  if (known.some(isWanted)) return undefined;

  const mapping = mappings.find(isWanted);
  if (mapping) {
    const { targetPort, service } = mapping;
    const numbers = resolvePort(targetPort, protocol, selected);
    // With no pod given, the name may stand for this same number.
    if (numbers.length === 0 && selected.length === 0) return undefined;
    const fix =
      numbers.length > 0
        ? `write ${numbers.join(' and ')}`
        : `write the number behind ${printable(String(targetPort))}, a port name that no container has`;
    const message = `${port} is the port of ${formatObject(service)}, but a policy sees the pod's port: ${fix}`;
    return { message, evidence: [service, ...selected] };
  }

  const [workload] = selected;
  if (!workload || known.length === 0) return undefined;
  const offered = unique(known.map((each) => `${each.port}/${printable(each.protocol)}`));
  const message = `no container of ${formatObject(workload)} has port ${port}/${protocol}: write one that it has (${listFew(offered, MOST_LISTED)}), or declare this one as a containerPort`;
  return { message, evidence: [...selected, ...services] };
}
