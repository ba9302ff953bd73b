import { INTAKE, ORDERS } from './documents.js';

/**
 * Both policies by their response key, written out apart from the product's code. Names and keys are
 * stored data: a release that changed one would drop live traffic.
 */
export function expectedPair({
  name = 'orders-to-intake',
  subject = ORDERS,
  target = INTAKE,
  subjectNamespace = 'alpha-shop-dev',
  targetNamespace = 'bravo-dispatch-dev',
  label = 'app',
  ports = [8080],
  protocol = 'TCP',
  http = [{ method: 'POST', path: '/shipments(?:\\?.*)?' }],
  authentication = false,
} = {}) {
  const [from, to] = [subject.split('/'), target.split('/')];
  const portList = ports.map((port) => ({ port: `${port}`, protocol }));
  const policy = (direction, namespace, spec) => ({
    apiVersion: 'cilium.io/v2',
    kind: 'CiliumNetworkPolicy',
    metadata: {
      name: `servicegrant-${name}-${direction}`,
      namespace,
      labels: {
        'servicegrant.fn.crossplane.io/grant': name,
        'servicegrant.fn.crossplane.io/direction': direction,
        'servicegrant.fn.crossplane.io/subject-team': from[0],
        'servicegrant.fn.crossplane.io/subject-product': from[1],
        'servicegrant.fn.crossplane.io/subject-stage': from[2],
        'servicegrant.fn.crossplane.io/subject-service': from[3],
        'servicegrant.fn.crossplane.io/target-team': to[0],
        'servicegrant.fn.crossplane.io/target-product': to[1],
        'servicegrant.fn.crossplane.io/target-stage': to[2],
        'servicegrant.fn.crossplane.io/target-service': to[3],
      },
    },
    spec,
  });
  return {
    [`egress-${subjectNamespace}`]: policy('egress', subjectNamespace, {
      endpointSelector: { matchLabels: { [label]: from[3] } },
      enableDefaultDeny: { egress: false },
      egress: [
        {
          toEndpoints: [
            { matchLabels: { 'k8s:io.kubernetes.pod.namespace': targetNamespace, [label]: to[3] } },
          ],
          toPorts: [{ ports: portList }],
        },
      ],
    }),
    [`ingress-${targetNamespace}`]: policy('ingress', targetNamespace, {
      endpointSelector: { matchLabels: { [label]: to[3] } },
      enableDefaultDeny: { ingress: true },
      ingress: [
        {
          fromEndpoints: [
            { matchLabels: { 'k8s:io.kubernetes.pod.namespace': subjectNamespace, [label]: from[3] } },
          ],
          toPorts: [{ ports: portList, ...(http && { rules: { http } }) }],
          ...(authentication && { authentication: { mode: 'required' } }),
        },
      ],
    }),
  };
}
