import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CEILINGS, CROSSPLANE, GITOPS, GRANTS, POLICIES, standIn } from './cluster-objects.js';
import { grant } from './documents.js';
import { expectedPair } from './expected-pair.js';
import { parseStream } from './files.js';
import { PROJECT } from './paths.js';
import { eventually } from './processes.js';

export const ENTRIES = '/apis/platform.refplat.org/v1beta1/servicenamespaces';
export const REFERENCES = '/apis/gateway.networking.k8s.io/v1beta1/referencegrants';

/** Only its names are read here, so a stand-in does where Gateway API's own is not at hand. */
export function referenceCrd() {
  const path = process.env.REFERENCE_GRANT_CRD;
  if (path) return parseStream(readFileSync(path, 'utf8'))[0];
  const crd = standIn('gateway.networking.k8s.io/v1beta1', 'ReferenceGrant', 'Namespaced');
  // The API server asks this of every group under k8s.io.
  const annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in' };
  return { ...crd, metadata: { ...crd.metadata, annotations } };
}

export function baseline(namespace) {
  const [policy] = parseStream(readFileSync(join(PROJECT, 'examples/baseline/default-deny.yaml'), 'utf8'));
  return { ...policy, metadata: { ...policy.metadata, namespace } };
}

export function collectionOf({ apiVersion, kind, metadata }) {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  const scope = metadata.namespace ? `namespaces/${metadata.namespace}/` : '';
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${scope}${plural}`;
}

export function pathOf(object) {
  return `${collectionOf(object)}/${object.metadata.name}`;
}

export function create(cluster, body, as = CROSSPLANE) {
  return cluster.must('POST', collectionOf(body), { body, as });
}

/** Stores a grant and what Crossplane would make of it. `pair` is for `expectedPair`. */
export async function plant(
  cluster,
  { name = 'orders-to-intake', subject, target, expiresAt, document, ...pair } = {},
) {
  const { apiVersion, kind, metadata } = await create(
    cluster,
    document ?? grant({ name, subject, target, expiresAt }),
    GITOPS,
  );
  const ownerReferences = [{ apiVersion, kind, name, uid: metadata.uid, controller: true }];
  const objects = Object.entries(expectedPair({ name, subject, target, ...pair })).map(([key, object]) => ({
    ...object,
    metadata: {
      ...object.metadata,
      ownerReferences,
      annotations: { 'crossplane.io/composition-resource-name': key },
    },
  }));
  await Promise.all(objects.map((object) => create(cluster, object)));
  return objects;
}

export async function namesAt(cluster, ...paths) {
  const lists = await Promise.all(paths.map((path) => cluster.must('GET', path)));
  return lists.flatMap(({ items }) => items.map(({ metadata }) => metadata.name)).sort();
}

export async function clear(cluster) {
  for (const path of [POLICIES, REFERENCES]) {
    for (const object of (await cluster.must('GET', path)).items) {
      if (object.metadata.finalizers)
        await cluster.must('PATCH', pathOf(object), {
          body: { metadata: { finalizers: null } },
          as: CROSSPLANE,
        });
      await cluster.api('DELETE', pathOf(object));
    }
  }
  for (const path of [GRANTS, CEILINGS, ENTRIES]) await cluster.must('DELETE', path, { as: GITOPS });
}

/** The token of a new account that has one shipped ClusterRole and nothing else. */
export async function tokenWithRole(cluster, role) {
  const name = role.replace(':', '-');
  await cluster.kubectl(['create', 'serviceaccount', name, '-n', 'default']);
  await cluster.kubectl([
    'create',
    'clusterrolebinding',
    name,
    '--clusterrole',
    role,
    '--serviceaccount',
    `default:${name}`,
  ]);
  await eventually(() =>
    cluster.kubectl(['auth', 'can-i', 'list', 'namespaces', '--as', `system:serviceaccount:default:${name}`]),
  );
  return cluster.tokenOf('default', name);
}

/** Crossplane's pod as its chart makes it, and ready, as a kubelet would say. Its account must exist. */
export async function plantCrossplane(
  cluster,
  { version = 'v2.3.4', args = ['--max-concurrent-reconciles=10'], env } = {},
) {
  const container = {
    name: 'crossplane',
    image: `crossplane:${version}`,
    args: ['core', 'start', ...args],
    env,
  };
  const body = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'crossplane', namespace: 'crossplane-system' },
    spec: { serviceAccountName: 'crossplane', containers: [container] },
  };
  await cluster.api('DELETE', pathOf(body));
  await cluster.must('POST', collectionOf(body), { body });
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  await cluster.must('PATCH', `${pathOf(body)}/status`, { body: { status } });
  return pathOf(body);
}
