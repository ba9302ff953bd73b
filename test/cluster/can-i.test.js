import { afterAll, beforeAll, expect, test } from 'vitest';
import { DISPATCH, gitops, kubernetes, pods, policy, SHOP, tcp, workload } from '../migration/policies.js';
import { ciliumCrd, namespace, standIn } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { startControlPlane } from '../support/control-plane.js';
import { grant, INTAKE, ORDERS } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';

const CLUSTERWIDE = 'CiliumClusterwideNetworkPolicy';
let cluster;

beforeAll(async () => {
  cluster = await startControlPlane();
  await cluster.apply(
    ciliumCrd(),
    standIn('cilium.io/v2', CLUSTERWIDE, 'Cluster'),
    namespace(SHOP, { team: 'alpha' }),
    namespace(DISPATCH),
  );
  await cluster.whenEstablished();
});
afterAll(() => cluster?.stop());

async function canI(...request) {
  const options = ['--root', gitops(grant()), '--cluster', '--kubeconfig', cluster.adminKubeconfig];
  return (await servicegrant(['can-i', ORDERS, INTAKE, ...request, '--port', '8080', ...options])).stdout;
}

test('can-i --cluster follows the live policies, whatever is committed', async () => {
  await cluster.apply(kubernetes(DISPATCH, { podSelector: {} }));
  expect(await canI('POST', '/shipments')).toMatch(
    /^no: .*granted, but denied\n.*\n.*default deny at NetworkPolicy\/bravo-dispatch-dev\/by-hand-\d+/,
  );

  await cluster.apply(...Object.values(expectedPair()));
  expect(await canI('POST', '/shipments')).toMatch(/^yes: .*\n.*\n.*allowed by grant orders-to-intake/);
  expect(await canI('DELETE', '/admin')).toContain('403');

  // Only the live Namespace and Deployment can settle this label and this port.
  const from = [{ namespaceSelector: { matchLabels: { team: 'alpha' } } }];
  await cluster.apply(
    workload(DISPATCH, { app: 'intake' }, [{ name: 'web', containerPort: 8080 }]),
    kubernetes(DISPATCH, { podSelector: {}, ingress: [{ from, ports: [{ port: 'web' }] }] }),
  );
  expect(await canI('DELETE', '/admin')).toMatch(/^yes: .*not granted, but let in/);

  const ingressDeny = [{ fromEndpoints: [pods(SHOP)], toPorts: tcp(8080) }];
  const denial = policy(undefined, { endpointSelector: {}, ingressDeny }, CLUSTERWIDE);
  await cluster.apply(denial);
  expect(await canI('POST', '/shipments')).toContain(
    `denied by the rule at ${CLUSTERWIDE}/${denial.metadata.name} spec.ingressDeny[0].fromEndpoints[0]`,
  );
});
