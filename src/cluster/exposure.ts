import type { PolicyFile } from '../base/source.ts';
import type { Direction } from '../grant/labels.ts';
import { formatLabels, type Party } from '../grant/parties/party.ts';
import { isSure } from '../network/decision.ts';
import { Network } from '../network/network.ts';
import { podsOfParty } from '../network/pods.ts';
import type { EnforcedPolicies } from './enforced.ts';
import type { GeneratedObject } from './generated.ts';

export const BASELINE_FIX =
  'apply a default deny to the namespace, such as examples/baseline/default-deny.yaml';

/** Whether these live policies certainly put some pods under default deny. Give the Namespaces too, for their labels. */
export function defaultDenyIn(
  files: readonly PolicyFile[],
): (pods: Pick<Party, 'namespace' | 'podLabels'>, direction: Direction) => boolean {
  const network = Network.of({ policies: files, isComplete: true });
  return (pods, direction) => {
    const found = network.defaultDenyOf(direction, podsOfParty(pods));
    return found !== undefined && isSure(found);
  };
}

/** A warning for each callee that nothing keeps closed once `removed` are gone, and only `left` remain. */
export function warnOfOpenCallees(removed: readonly GeneratedObject[], left: EnforcedPolicies): string[] {
  const callees = removed.flatMap(({ callee }) => callee ?? []);
  if (callees.length === 0) return [];
  const denies = defaultDenyIn(left.files);
  const open = callees.filter((pods) => !denies(pods, 'ingress'));
  const names = new Set(
    open.map(({ namespace, podLabels }) => `${namespace}/${formatLabels(podLabels) || '*'}`),
  );
  const fault = left.failure ? `may have no default deny (${left.failure.message})` : 'has no default deny';
  return [...names]
    .sort()
    .map((name) => `${name} ${fault}, so without its last policy it is open to everyone: ${BASELINE_FIX}`);
}
