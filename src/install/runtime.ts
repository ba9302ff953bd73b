import type { Settings } from '../api/settings.ts';
import { manifest, type Manifest } from './manifest.ts';

export const RUNTIME_CONFIG = 'function-servicegrant';

const POD_LABELS = { 'app.kubernetes.io/name': RUNTIME_CONFIG };

// Together these meet the restricted Pod Security Standard, as the user that Crossplane runs functions as.
export const POD_SECURITY = {
  runAsNonRoot: true,
  runAsUser: 2000,
  runAsGroup: 2000,
  seccompProfile: { type: 'RuntimeDefault' },
};

export const CONTAINER_SECURITY = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'] },
};

export function pullSecrets({ install: { imagePullSecrets } }: Settings): { name: string }[] | undefined {
  return imagePullSecrets.length > 0 ? imagePullSecrets.map((name) => ({ name })) : undefined;
}

// The kubelet's gRPC probe cannot speak TLS, and the kernel answers a TCP probe for a hung process.
// The thread that answers calls also serves the metrics, and starts to only once gRPC is listening.
const PROBE = { httpGet: { path: '/metrics', port: 8080 } };

export function runtimeConfig(): Manifest {
  const container = {
    name: 'package-runtime',
    resources: { requests: { cpu: '50m', memory: '160Mi' }, limits: { cpu: '1', memory: '256Mi' } },
    securityContext: CONTAINER_SECURITY,
    readinessProbe: { ...PROBE, periodSeconds: 3, timeoutSeconds: 2, failureThreshold: 3 },
    // Crossplane keeps its connection to a pod that has left the Service, so only a restart frees its calls.
    livenessProbe: {
      ...PROBE,
      periodSeconds: 5,
      timeoutSeconds: 4,
      failureThreshold: 4,
      terminationGracePeriodSeconds: 5,
    },
  };
  const spread = {
    maxSkew: 1,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: POD_LABELS },
  };
  const pod = {
    automountServiceAccountToken: false,
    securityContext: POD_SECURITY,
    topologySpreadConstraints: [spread],
    containers: [container],
  };
  const spec = {
    deploymentTemplate: {
      spec: { replicas: 2, selector: {}, template: { metadata: { labels: POD_LABELS }, spec: pod } },
    },
  };
  return manifest('pkg.crossplane.io/v1beta1', 'DeploymentRuntimeConfig', { name: RUNTIME_CONFIG }, { spec });
}

/** With no function, no grant is withdrawn. So draining nodes takes one pod at a time. */
export function disruptionBudget({ install }: Settings): Manifest {
  const metadata = { name: RUNTIME_CONFIG, namespace: install.crossplaneNamespace };
  const spec = {
    maxUnavailable: 1,
    unhealthyPodEvictionPolicy: 'AlwaysAllow',
    selector: { matchLabels: POD_LABELS },
  };
  return manifest('policy/v1', 'PodDisruptionBudget', metadata, { spec });
}
