/** A workload of any kind that has a pod template. `selector` defaults to all of the pod's labels. */
export function workload(
  path,
  labels,
  { kind = 'Deployment', apiVersion = 'apps/v1', ports = [], selector = labels, pod = {} } = {},
) {
  const containers = [{ name: 'main', image: 'registry.example.com/main', ports }];
  return {
    apiVersion,
    kind,
    metadata: metadataOf(path),
    spec: {
      selector: { matchLabels: selector },
      template: { metadata: { labels }, spec: { containers, ...pod } },
    },
  };
}

export function kubernetesService(path, selector, ...ports) {
  return { apiVersion: 'v1', kind: 'Service', metadata: metadataOf(path), spec: { selector, ports } };
}

/** `namespace/name`, or a name alone. */
export function metadataOf(path) {
  const [name, namespace] = path.split('/').reverse();
  return { name, ...(namespace && { namespace }) };
}
