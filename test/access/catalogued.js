import { API_VERSION, grant, service, settings } from '../support/documents.js';

function entry(namespace, id, spec) {
  const owner = Object.entries(service(id)).slice(0, 3);
  const labels = Object.fromEntries(
    owner.map(([key, value]) => [`servicegrant.fn.crossplane.io/${key}`, value]),
  );
  const document = {
    apiVersion: API_VERSION,
    kind: 'ServiceNamespace',
    metadata: { name: namespace, labels },
    spec,
  };
  return { [`catalog/${namespace}.yaml`]: document };
}

/** The README's two services in namespaces that follow no template, and a broker for every stage. */
export const CATALOG = {
  'servicegrant.yaml': settings({ catalog: true, references: {} }),
  ...entry('shop', 'alpha/shop/dev', { services: { orders: {} } }),
  ...entry('shop-live', 'alpha/shop/prod', { services: { orders: {} } }),
  ...entry('parcels', 'bravo/dispatch/dev', { services: { intake: {}, any: { allPods: true } } }),
  ...entry('parcels-live', 'bravo/dispatch/prod', { services: { intake: {} } }),
  ...entry('kafka', 'data/kafka/shared', { allStages: true, services: { broker: {} } }),
};

export const REFERENCES = {
  from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' }],
  to: [{ group: '', kind: 'Service', name: 'intake' }],
};

export function referenceOnly(fields) {
  const document = grant(fields);
  return { ...document, spec: { ...document.spec, capability: { references: REFERENCES } } };
}
