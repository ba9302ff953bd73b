import { groupBy } from '../../base/collections.ts';
import { normaliseRange } from '../../base/ranges.ts';
import type { SourceDocument } from '../../base/source.ts';
import { listAt, textAt, valueAt } from '../../base/value.ts';
import { hasLabels } from '../../grant/parties/party.ts';
import { podsIn, type Pods } from '../pods.ts';
import { EVERY_PORT, onePort, type Place, type Ports } from '../policies/policy-rule.ts';
import { formatObject, resolvePort } from './compare.ts';
import { isKind, toNamespacedObject, type KubernetesService, type Workloads } from './read.ts';
import { backendsOf } from './routes.ts';

/** A port of some pods that a Service or a route offers to callers outside the cluster. */
export interface Exposure extends Place {
  readonly pods: Pods;
  readonly ports: Ports;
  /** Such as `Service web, of type LoadBalancer`. */
  readonly by: string;
  /** The only addresses that a load balancer admits. */
  readonly ranges?: readonly string[];
  /** For a route, whose calls come from a proxy: the namespaces of its Gateways. */
  readonly gatewayNamespaces?: readonly string[];
}

/** A Service that is offered, with the number or name of its port. With neither, all of them are. */
interface Offer extends Omit<Exposure, 'pods' | 'ports'> {
  readonly service: Pick<KubernetesService, 'namespace' | 'name'>;
  readonly port?: unknown;
}

export function findExposures(
  documents: readonly SourceDocument[],
  { workloads, services }: Pick<Workloads, 'workloads' | 'services'>,
): Exposure[] {
  const byName = groupBy(services, ({ namespace, name }) => `${namespace}/${name}`);
  const byNamespace = groupBy(workloads, ({ namespace }) => namespace);
  const offers = [...services.flatMap(offerOfService), ...documents.flatMap(offersOfRoute)];
  return offers.flatMap(({ service: { namespace, name }, port: wanted, ...offer }) => {
    const [service] = byName.get(`${namespace}/${name}`) ?? [];
    if (!service || Object.keys(service.selector).length === 0) return [];
    const selected = (byNamespace.get(namespace) ?? []).filter(({ podLabels }) =>
      hasLabels(podLabels, service.selector),
    );
    const labels =
      selected.length > 0
        ? selected.filter((each) => !each.isOnHostNetwork).map((each) => each.podLabels)
        : [service.selector];
    const ports = service.ports
      .filter((each) => wanted === undefined || wanted === each.port || wanted === each.name)
      .flatMap(({ targetPort, protocol }): Ports[] => {
        if (protocol !== 'TCP' && protocol !== 'UDP') return [];
        const numbers = resolvePort(targetPort, protocol, selected);
        return numbers.length > 0
          ? numbers.map((port) => onePort(port, protocol))
          : [{ ...EVERY_PORT, protocols: [protocol] }];
      });
    return labels.flatMap((each) =>
      ports.map((port) => ({ ...offer, pods: podsIn(namespace, each), ports: port })),
    );
  });
}

function offerOfService(service: KubernetesService): Offer[] {
  const { document } = service;
  const type = textAt(document.value, 'spec', 'type');
  if (type !== 'LoadBalancer' && type !== 'NodePort') return [];
  const given = type === 'LoadBalancer' ? listAt(document.value, 'spec', 'loadBalancerSourceRanges') : [];
  const ranges = given.flatMap((range) => normaliseRange(String(range).trim()) ?? []);
  return [
    { service, document, ranges, path: ['spec', 'type'], by: `${formatObject(service)}, of type ${type}` },
  ];
}

function offersOfRoute(document: SourceDocument): Offer[] {
  const { value } = document;
  if (isKind(value, 'networking.k8s.io/v1', 'Ingress')) {
    const ingress = toNamespacedObject(document);
    const paths = listAt(value, 'spec', 'rules').flatMap((rule) => listAt(rule, 'http', 'paths'));
    return [valueAt(value, 'spec', 'defaultBackend'), ...paths.map((each) => valueAt(each, 'backend'))].map(
      (backend) => ({
        service: { namespace: ingress.namespace, name: textAt(backend, 'service', 'name') ?? '' },
        port: valueAt(backend, 'service', 'port', 'number') ?? textAt(backend, 'service', 'port', 'name'),
        document,
        path: ['spec'],
        by: formatObject(ingress),
        gatewayNamespaces: [],
      }),
    );
  }
  return backendsOf(document)
    .filter(({ kind }) => kind === 'Service')
    .map(({ route, path, ...service }) => ({
      service,
      port: valueAt(value, ...path, 'port'),
      document,
      path,
      by: formatObject(route),
      gatewayNamespaces: listAt(value, 'spec', 'parentRefs').map(
        (parent) => textAt(parent, 'namespace') ?? route.namespace,
      ),
    }));
}
