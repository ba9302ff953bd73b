import type { Settings } from '../api/settings.ts';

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
