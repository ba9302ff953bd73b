import { INTAKE, ORDERS, ownerLabels } from './documents.js';

/**
 * Both policies by their response key, written out apart from the product's code. Names and keys are
 * stored data: a release that changed one would drop live traffic. `egress` and `ingress` replace a half's
 * peer, or with `null` remove that half. `formerSubject` and `formerTarget` are the owners before a move.
 */
export function expectedPair({
  name = 'orders-to-intake',
  subject = ORDERS,
  target = INTAKE,
  formerSubject,
  formerTarget,
  subjectNamespace = 'alpha-shop-dev',
  targetNamespace = 'bravo-dispatch-dev',
  label = 'app',
  subjectPods,
  targetPods,
  ports = [8080],
  protocol = 'TCP',
  http = [{ method: 'POST', path: '/shipments(?:\\?.*)?' }],
  authentication = false,
  network = true,
  isolates = true,
  reference,
  egress,
  ingress,
} = {}) {
  const [from, to] = [subject.split('/'), target.split('/')];
  const fromLabels = subjectPods ?? { [label]: from[3] };
  const toLabels = targetPods ?? { [label]: to[3] };
  const selector = (matchLabels) => (Object.keys(matchLabels).length > 0 ? { matchLabels } : {});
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
        ...(formerSubject && ownerLabels(formerSubject, 'subject-former-')),
        ...(formerTarget && ownerLabels(formerTarget, 'target-former-')),
      },
    },
    spec,
  });
  const halves = {
    [`egress-${subjectNamespace}`]: policy('egress', subjectNamespace, {
      endpointSelector: selector(fromLabels),
      enableDefaultDeny: { egress: false },
      egress: [
        {
          toEndpoints: [{ matchLabels: { 'k8s:io.kubernetes.pod.namespace': targetNamespace, ...toLabels } }],
          toPorts: [{ ports: portList }],
        },
      ],
    }),
    [`ingress-${targetNamespace}`]: policy('ingress', targetNamespace, {
      endpointSelector: selector(toLabels),
      enableDefaultDeny: { ingress: isolates },
      ingress: [
        {
          fromEndpoints: [
            { matchLabels: { 'k8s:io.kubernetes.pod.namespace': subjectNamespace, ...fromLabels } },
          ],
          toPorts: [{ ports: portList, ...(http && { rules: { http } }) }],
          ...(authentication && { authentication: { mode: 'required' } }),
        },
      ],
    }),
  };
  const isGateway = subjectPods === 'ingress';
  for (const [key, direction, peer] of [
    [`egress-${subjectNamespace}`, 'egress', isGateway ? null : egress],
    [`ingress-${targetNamespace}`, 'ingress', isGateway ? { fromEntities: ['ingress'] } : ingress],
  ]) {
    const { spec } = halves[key];
    if (peer === null) Reflect.deleteProperty(halves, key);
    else if (peer) spec[direction] = [{ ...peer, toPorts: spec[direction][0].toPorts }];
  }
  if (!reference) return halves;

  const { apiVersion = 'gateway.networking.k8s.io/v1beta1', ...spec } = reference;
  const { metadata } = policy('reference', targetNamespace);
  const referenceGrant = {
    apiVersion,
    kind: 'ReferenceGrant',
    metadata: { ...metadata, name: `servicegrant-${name}` },
    spec,
  };
  return { ...(network && halves), [`reference-${targetNamespace}`]: referenceGrant };
}
