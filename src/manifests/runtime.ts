import { manifest, type Manifest } from './manifest.ts';
import { CONTAINER_SECURITY, POD_SECURITY } from './pod.ts';

export const RUNTIME_CONFIG = 'function-servicegrant';

export function runtimeConfig(): Manifest {
  const labels = { 'app.kubernetes.io/name': RUNTIME_CONFIG };
  const container = {
    name: 'package-runtime',
    resources: { requests: { cpu: '50m', memory: '160Mi' }, limits: { cpu: '1', memory: '256Mi' } },
    securityContext: CONTAINER_SECURITY,
    // The kubelet's gRPC probe cannot speak TLS.
    readinessProbe: { tcpSocket: { port: 9443 }, periodSeconds: 5 },
    livenessProbe: { httpGet: { path: '/metrics', port: 8080 }, periodSeconds: 20, timeoutSeconds: 5 },
  };
  const spread = {
    maxSkew: 1,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: labels },
  };
  const pod = {
    automountServiceAccountToken: false,
    securityContext: POD_SECURITY,
    topologySpreadConstraints: [spread],
    containers: [container],
  };
  const spec = {
    deploymentTemplate: {
      spec: { replicas: 2, selector: {}, template: { metadata: { labels }, spec: pod } },
    },
  };
  return manifest('pkg.crossplane.io/v1beta1', 'DeploymentRuntimeConfig', { name: RUNTIME_CONFIG }, { spec });
}
