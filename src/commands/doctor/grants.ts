import { readCeiling } from '../../api/ceiling.ts';
import { describeFinding } from '../../api/finding.ts';
import { count } from '../../base/text.ts';
import { formatPath, textAt, valueAt } from '../../base/value.ts';
import { isTerminating, kubectlName, nameOf } from '../../cluster/generated.ts';
import { reconcileErrorOf } from '../../cluster/live-state.ts';
import { stopFlag, stopOf } from '../../cluster/stops.ts';
import { CLUSTER, diagnosis, type Diagnosis } from './finding.ts';
import type { LiveGrant } from './verdicts.ts';

const FROZEN = 'so no edit, ceiling or expiry reaches its policies';

export function checkGrants(grants: readonly LiveGrant[]): Diagnosis[] {
  const undecided = grants.filter(({ gives }) => !gives).length;
  const message = `the policies of ${count(undecided, 'grant')} are not checked, because the settings, the ceilings or the parties cannot all be read: correct the other findings first`;
  return [
    ...grants.flatMap((grant) => [...checkFrozen(grant.object), ...checkRefused(grant)]),
    ...(undecided > 0 ? [diagnosis(CLUSTER, 'NotChecked', message)] : []),
  ];
}

function checkFrozen(grant: unknown): Diagnosis[] {
  const frozen = (message: string): Diagnosis[] => [diagnosis(grant, 'Frozen', message)];
  if (textAt(grant, 'metadata', 'annotations', 'crossplane.io/paused') === 'true')
    return frozen(
      `is paused, ${FROZEN}: delete the grant, and let GitOps create it again without crossplane.io/paused`,
    );
  if (valueAt(grant, 'spec', 'crossplane', 'compositionUpdatePolicy') === 'Manual')
    return frozen(
      'is pinned to a revision of the Composition, so no new setting reaches it: delete the grant, and let GitOps create it again without spec.crossplane',
    );
  const error = reconcileErrorOf(grant);
  if (error === undefined || isTerminating(grant)) return [];
  return frozen(
    `Crossplane cannot reconcile it, ${FROZEN}: correct this error, or run servicegrant stop --grant ${nameOf(grant)}\n${error}`,
  );
}

/** A refusal is the product at work, so it is only a warning here. */
function checkRefused({ object, verdict }: LiveGrant): Diagnosis[] {
  const refusal = verdict?.outcome === 'refused' && !isTerminating(object) ? verdict.findings[0] : undefined;
  if (!refusal) return [];
  return [
    diagnosis(object, refusal.reason, refusal.message, {
      severity: 'warning',
      path: formatPath(refusal.path),
    }),
  ];
}

export function checkCeilings(ceilings: readonly unknown[], apiGroup: string): Diagnosis[] {
  return ceilings.flatMap((ceiling) => {
    const parsed = readCeiling(ceiling, apiGroup);
    if (!parsed.ok) {
      const message = `cannot be read, which freezes every grant: correct it, or run kubectl delete ${kubectlName(ceiling)}`;
      return [
        diagnosis(ceiling, 'InvalidSpec', [message, ...parsed.findings.map(describeFinding)].join('\n')),
      ];
    }
    const stop = stopOf(ceiling);
    if (!stop) return [];
    const since = textAt(ceiling, 'metadata', 'creationTimestamp') ?? 'some time';
    const message = `has cut off ${stop.level} ${stop.name} since ${since}: when the emergency is over, run servicegrant stop ${stopFlag(stop)} --lift`;
    return [diagnosis(ceiling, 'Stopped', message)];
  });
}
