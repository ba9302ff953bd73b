export const API_VERSION = 'platform.refplat.org/v1beta1';
export const ORDERS = 'alpha/shop/dev/orders';
export const INTAKE = 'bravo/dispatch/dev/intake';

export function service(text) {
  const [team, product, stage, name] = text.split('/');
  return { team, product, stage, service: name };
}

/** Without the keys that are undefined, as a file would be. */
function plain(document) {
  return JSON.parse(JSON.stringify(document));
}

/** By default the README's grant. Other keys go under `network`; `http: undefined` opens the whole port. */
export function grant({
  name = 'orders-to-intake',
  subject = ORDERS,
  target = INTAKE,
  expiresAt,
  reason,
  ...network
} = {}) {
  return plain({
    apiVersion: API_VERSION,
    kind: 'ServiceGrant',
    metadata: { name },
    spec: {
      target: service(target),
      subject: service(subject),
      capability: { network: { ports: [8080], http: [{ method: 'POST', path: '/shipments' }], ...network } },
      expiresAt,
      reason,
    },
  });
}

export function environment(
  id,
  { services = [], dependencies = [], name = id.replaceAll('/', '-'), ...spec } = {},
) {
  const { team, product, stage } = service(id);
  return plain({
    apiVersion: API_VERSION,
    kind: 'XEnvironment',
    metadata: { name },
    spec: {
      team,
      product,
      stage,
      services: Object.fromEntries(services.map((each) => [each, {}])),
      dependencies: dependencies.map(service),
      ...spec,
    },
  });
}

/** A catalog entry that gives `namespace` to `id`, which is team/product/stage. */
export function entry(namespace, id, spec = {}) {
  const { team, product, stage } = service(id);
  const labels = Object.entries({ team, product, stage }).map(([key, value]) => [
    `servicegrant.fn.crossplane.io/${key}`,
    value,
  ]);
  return plain({
    apiVersion: API_VERSION,
    kind: 'ServiceNamespace',
    metadata: { name: namespace, labels: Object.fromEntries(labels) },
    spec,
  });
}

export function ceiling(spec, name = 'limits') {
  return { apiVersion: API_VERSION, kind: 'ServiceGrantCeiling', metadata: { name }, spec };
}

export function settings(fields = {}) {
  return { apiVersion: 'servicegrant.fn.crossplane.io/v1beta1', kind: 'Settings', ...fields };
}

/** The files of a gitops directory that holds these documents, each where it belongs. */
export function layOut(...documents) {
  const pathOf = ({ kind, metadata, spec }) =>
    ({
      ServiceGrant: () => `grants/${spec.target.team}/${metadata.name}.yaml`,
      ServiceGrantCeiling: () => `ceilings/${metadata.name}.yaml`,
      XEnvironment: () => `environments/${spec.team}/${spec.product}/${spec.stage}.yaml`,
      ServiceNamespace: () => `catalog/${metadata.name}.yaml`,
      Settings: () => 'servicegrant.yaml',
    })[kind]();
  return Object.fromEntries(documents.map((document) => [pathOf(document), document]));
}
