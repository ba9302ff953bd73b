import { Capability } from '@crossplane-org/function-sdk-typescript';
import { ceiling, grant } from '../test/support/documents.js';
import { expectedPair } from '../test/support/expected-pair.js';
import { requestFor } from '../test/support/server.js';

const TIME = '2027-01-01T00:00:00Z';
const UID = '3f0c1a52-8a0e-4d6b-9c57-0b6f3e1d2a94';

function fieldSet(value) {
  if (typeof value !== 'object' || Array.isArray(value)) return {};
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [`f:${key}`, fieldSet(child)]));
}

/** An object as the API server returns it. `parts` is what each field manager wrote. */
function stored({ apiVersion, kind, metadata: { name, namespace } }, parts) {
  const merge = (key) => Object.assign({}, ...Object.values(parts).map((part) => part[key]));
  const managedFields = Object.entries(parts).map(([manager, part]) => ({
    manager,
    operation: 'Apply',
    apiVersion,
    time: TIME,
    fieldsType: 'FieldsV1',
    fieldsV1: fieldSet(part),
  }));
  const metadata = {
    ...merge('metadata'),
    name,
    namespace,
    uid: UID,
    resourceVersion: '123456',
    generation: 1,
  };
  const object = {
    apiVersion,
    kind,
    metadata: { ...metadata, creationTimestamp: TIME, managedFields },
    spec: merge('spec'),
  };
  return JSON.parse(
    JSON.stringify(kind === 'ServiceGrantCeiling' ? object : { ...object, status: merge('status') }),
  );
}

const conditions = (...types) =>
  types.map((type) => ({ type, status: 'True', reason: type, lastTransitionTime: TIME }));

const committed = grant({
  http: [
    { method: 'POST', path: '/shipments' },
    { method: 'GET', path: '/shipments/{id}' },
  ],
  expiresAt: '2999-03-01T00:00:00Z',
  reason: 'Checkout books a shipment',
});
const { name } = committed.metadata;
const compositeLabel = { 'crossplane.io/composite': name };

export const pair = expectedPair({
  http: [
    { method: 'POST', path: '/shipments(?:\\?.*)?' },
    { method: 'GET', path: '/shipments/[^/?;]+(?:\\?.*)?' },
  ],
});

const composite = stored(committed, {
  'argocd-controller': { spec: committed.spec },
  crossplane: {
    metadata: { labels: compositeLabel, finalizers: ['composite.apiextensions.crossplane.io'] },
    spec: {
      crossplane: {
        compositionRef: { name: 'servicegrants.platform.refplat.org' },
        compositionRevisionRef: { name: 'servicegrants.platform.refplat.org-1a2b3c4' },
        compositionUpdatePolicy: 'Automatic',
        resourceRefs: Object.values(pair).map(({ apiVersion, kind, metadata }) => ({
          apiVersion,
          kind,
          name: metadata.name,
          namespace: metadata.namespace,
        })),
      },
    },
  },
  'apiextensions.crossplane.io/composite': {
    status: {
      reason: 'Accepted',
      conditions: conditions('Accepted', 'PoliciesValid', 'Synced', 'Ready', 'Responsive'),
    },
  },
});

const observed = Object.fromEntries(
  Object.entries(pair).map(([key, policy]) => {
    const metadata = {
      labels: { ...policy.metadata.labels, ...compositeLabel },
      annotations: { 'crossplane.io/composition-resource-name': key },
      ownerReferences: [
        {
          apiVersion: committed.apiVersion,
          kind: committed.kind,
          name,
          uid: UID,
          controller: true,
          blockOwnerDeletion: true,
        },
      ],
    };
    const parts = {
      'apiextensions.crossplane.io/composed': { metadata, spec: policy.spec },
      'cilium-operator-generic': { status: { conditions: conditions('Valid') } },
    };
    return [key, stored(policy, parts)];
  }),
);

const limits = ceiling({ allowedPorts: [8080, 9090], sameStage: true, requireHttp: true });

export const liveCeiling = stored(limits, { 'argocd-controller': { spec: limits.spec } });

/** What Crossplane sends for a grant that is Ready. */
export const liveRequest = requestFor(composite, {
  observed,
  meta: {
    tag: 'f'.repeat(64),
    capabilities: [Capability.CAPABILITY_CAPABILITIES, Capability.CAPABILITY_REQUIRED_RESOURCES],
  },
  desired: {},
  context: {},
});
