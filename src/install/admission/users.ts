import type { Settings } from '../../api/settings.ts';
import { literal } from './cel.ts';

export const USER = 'request.userInfo.username';

function crossplaneUser({ install }: Settings): string {
  return `system:serviceaccount:${install.crossplaneNamespace}:${install.crossplaneServiceAccount}`;
}

export function isCrossplane(settings: Settings): string {
  return `${USER} == ${literal(crossplaneUser(settings))}`;
}

/** Crossplane, and the garbage collector under either identity that it may have. */
export function isBookkeeper(settings: Settings): string {
  return `${USER} in ${literal([
    crossplaneUser(settings),
    'system:serviceaccount:kube-system:generic-garbage-collector',
    'system:kube-controller-manager',
  ])}`;
}

export function isWriter({ writers }: Settings): string {
  return writers
    .map((writer) =>
      writer.endsWith('*')
        ? `${USER}.startsWith(${literal(writer.slice(0, -1))})`
        : `${USER} == ${literal(writer)}`,
    )
    .join(' ||\n');
}
