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

test("can-i --cluster goes by the running pods, and by Cilium's version and settings", async () => {
  for (const kind of ['ciliumnetworkpolicies', 'networkpolicies', `${CLUSTERWIDE}.cilium.io`.toLowerCase()])
    await cluster.kubectl(['delete', kind, '--all', '--all-namespaces']);
  const runPod = async (home, metadata, container = { name: 'main', image: 'main' }) => {
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'default', namespace: home },
    });
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata, namespace: home },
      spec: { containers: [container] },
    });
  };
  const setCilium = (data) =>
    cluster.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'cilium-config', namespace: 'kube-system' },
      data,
    });
  const answer = async () => /^\w+/.exec(await canI())[0];

  // An operator has labelled the pod, and not its Deployment's template.
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'intake-1', uid: 'a' }];
  await cluster.apply(workload(DISPATCH, { app: 'intake' }), kubernetes(DISPATCH, { podSelector: {} }));
  await runPod(DISPATCH, { name: 'intake', labels: { app: 'intake', role: 'leader' }, ownerReferences });
  const forLeader = (rule) => ({
    ...policy(DISPATCH, { endpointSelector: { matchLabels: { role: 'leader' } }, ingress: [rule] }),
    metadata: { name: 'leader', namespace: DISPATCH },
  });
  await cluster.apply(forLeader({ fromEntities: ['cluster'] }));
  expect(await answer()).toBe('yes');

  await cluster.apply(
    forLeader({ fromEntities: ['cluster'], toPorts: [{ ports: [{ port: '0', endPort: 80 }] }] }),
  );
  await setCilium({});
  expect(await answer()).toBe('unknown');
  for (const [tag, expected] of [
    ['v1.19.4@sha256:' + '0'.repeat(64), 'no'],
    ['v1.20.1', 'yes'],
  ]) {
    await runPod(
      'kube-system',
      { name: 'cilium', labels: { 'k8s-app': 'cilium' } },
      { name: 'cilium-agent', image: `cilium:${tag}` },
    );
    expect(await answer()).toBe(expected);
  }

  await cluster.apply(forLeader({ fromCIDR: ['10.0.0.0/8'] }));
  expect(await answer()).toBe('no');
  const warnings = async () => {
    const options = ['--kubeconfig', cluster.adminKubeconfig];
    const doctor = await servicegrant(['doctor', ...options]);
    return [doctor.stdout, (await servicegrant(['stop', '--team', 'alpha', '--dry-run', ...options])).stderr];
  };
  await setCilium({ 'policy-cidr-match-mode': 'nodes pods' });
  expect(await answer()).toBe('unknown');
  for (const output of await warnings()) expect(output).toMatch(/policy-cidr-match-mode.* unknown/);

  const crd = standIn('policy.networking.k8s.io/v1alpha2', 'ClusterNetworkPolicy');
  crd.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in' };
  await cluster.apply(crd);
  await cluster.apply({
    apiVersion: 'policy.networking.k8s.io/v1alpha2',
    kind: 'ClusterNetworkPolicy',
    metadata: { name: 'admin' },
  });
  await setCilium({});
  expect(await answer()).toBe('no');
  await setCilium({ 'enable-k8s-cluster-network-policy': 'true' });
  expect(await answer()).toBe('unknown');
  for (const output of await warnings()) expect(output).toMatch(/ClusterNetworkPolicy can outrank.*admin/);
});
