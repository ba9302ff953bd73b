import { CILIUM_POLICIES, grantKind } from '../api/kinds.ts';
import type { Settings } from '../api/settings.ts';
import { clusterRole, manifest, rbacRule, type Manifest } from './manifest.ts';
import { functionImage } from './packages.ts';
import { CONTAINER_SECURITY, POD_SECURITY, pullSecrets } from './runtime.ts';

export const SWEEP_NAME = 'servicegrant-sweep';
const ROLE = 'servicegrant:sweep';

export function sweep(settings: Settings): Manifest[] {
  const { apiGroup, install } = settings;
  const account = { name: SWEEP_NAME, namespace: install.crossplaneNamespace };
  const container = {
    name: 'sweep',
    image: functionImage(settings),
    command: ['/nodejs/bin/node', '/app/servicegrant.js', 'sweep', '--api-group', apiGroup],
    resources: { requests: { cpu: '50m', memory: '192Mi' }, limits: { cpu: '1', memory: '512Mi' } },
    securityContext: CONTAINER_SECURITY,
  };
  const pod = {
    serviceAccountName: SWEEP_NAME,
    restartPolicy: 'Never',
    securityContext: POD_SECURITY,
    imagePullSecrets: pullSecrets(settings),
    containers: [container],
  };
  const spec = {
    schedule: install.sweepSchedule,
    concurrencyPolicy: 'Forbid',
    // The next run is the retry, so a stuck one must end before then.
    jobTemplate: { spec: { backoffLimit: 0, activeDeadlineSeconds: 240, template: { spec: pod } } },
  };
  const binding = {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: ROLE },
    subjects: [{ kind: 'ServiceAccount', ...account }],
  };
  return [
    manifest('v1', 'ServiceAccount', account, {}),
    clusterRole(ROLE, [
      rbacRule(grantKind(apiGroup), ['list', 'delete']),
      rbacRule(CILIUM_POLICIES, ['list', 'delete']),
    ]),
    manifest('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', { name: ROLE }, binding),
    manifest('batch/v1', 'CronJob', account, { spec }),
  ];
}
