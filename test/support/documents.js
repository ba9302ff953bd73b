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

/** The three labels that name an owner, which is team/product/stage. */
export function ownerLabels(id, prefix = '') {
  const { team, product, stage } = service(id);
  return Object.fromEntries(
    Object.entries({ team, product, stage }).map(([key, value]) => [
      `servicegrant.fn.crossplane.io/${prefix}${key}`,
      value,
    ]),
  );
}

/** A catalog entry that gives `namespace` to `id`, which is team/product/stage, as `former` is. */
export function entry(namespace, id, { former, ...spec } = {}) {
  const labels = { ...ownerLabels(id), ...(former && ownerLabels(former, 'former-')) };
  return plain({
    apiVersion: API_VERSION,
    kind: 'ServiceNamespace',
    metadata: { name: namespace, labels },
    spec,
  });
}

/** By default for the README's grant. */
export function approval(fields) {
  const call = { subject: ORDERS, target: INTAKE, ports: [8080] };
  return plain({ ...call, until: '2027-06-30', because: 'Review 14', ...fields });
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
