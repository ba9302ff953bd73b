import type { Condition, RunFunctionRequest } from '@crossplane-org/function-sdk-typescript';
import { readEnvironment, type Environment } from '../api/environment.ts';
import { ENVIRONMENT_KEYS, SERVICE_KEYS, type Service } from '../api/service.ts';
import type { Settings } from '../api/settings.ts';
import { DIRECTION_LABEL, partyLabel } from '../cilium/labels.ts';
import { POLICY_TYPE } from '../cilium/policies.ts';
import { invalidityOf } from '../cilium/status.ts';
import { textAt, valueAt } from '../document/value.ts';
import { namespaceOf } from '../parties/naming.ts';
import { describeMissingGrant } from '../rules/not-granted.ts';
import { Lookups } from './lookups.ts';
import { condition, describeFindings, MAX_TTL_SECONDS, respondTo, type StepResult } from './response.ts';

export const DEPENDENCIES_GRANTED = 'DependenciesGranted';

/** Composes nothing, and a missing grant is never fatal: the environment's own resources must not wait on another team. */
export function reportDependencies(
  request: RunFunctionRequest,
  composite: unknown,
  settings: Settings,
): StepResult {
  const lookups = new Lookups(request);
  const verdict = judgeDependencies(composite, lookups, settings);
  const response = respondTo(request, lookups.areAnswered() ? MAX_TTL_SECONDS : 0);
  response.conditions.push(verdict);
  response.requirements = lookups.requirements();
  return { response, reason: verdict.reason };
}

function judgeDependencies(composite: unknown, lookups: Lookups, settings: Settings): Condition {
  const { environment, findings } = readEnvironment(composite);
  if (!environment || findings.length > 0) {
    return condition(DEPENDENCIES_GRANTED, false, 'InvalidSpec', describeFindings(findings));
  }
  const halves = findEgressHalves(environment, lookups, settings);
  if (!halves) {
    return condition(
      DEPENDENCIES_GRANTED,
      'unknown',
      'LookupsPending',
      'Waiting for Crossplane to fetch policies.',
    );
  }
  const missing = environment.dependencies.filter((target) => !halves.some((half) => leadsTo(half, target)));
  if (missing.length === 0) return condition(DEPENDENCIES_GRANTED, true, 'Granted');
  const message = missing.map((target) => describeMissingGrant(environment, target)).join('; ');
  return condition(DEPENDENCIES_GRANTED, false, 'NotGranted', message);
}

function findEgressHalves(
  environment: Environment,
  lookups: Lookups,
  settings: Settings,
): unknown[] | undefined {
  if (environment.dependencies.length === 0 || environment.isCustomers) return [];
  const namespace = namespaceOf(environment, settings);
  const labels: Record<string, string> = { [DIRECTION_LABEL]: 'egress' };
  for (const key of ENVIRONMENT_KEYS) labels[partyLabel('subject', key)] = environment[key];
  const found = lookups.find('servicegrant-egress-halves', {
    ...POLICY_TYPE,
    namespace,
    matchLabels: { labels },
  });
  return found?.filter(
    (policy) =>
      // Crossplane v1 ignores a selector's namespace, and anyone can put these labels on a policy elsewhere.
      textAt(policy, 'metadata', 'namespace') === namespace &&
      valueAt(policy, 'metadata', 'deletionTimestamp') === undefined &&
      invalidityOf(policy) === undefined,
  );
}

function leadsTo(policy: unknown, target: Service): boolean {
  return SERVICE_KEYS.every(
    (key) => textAt(policy, 'metadata', 'labels', partyLabel('target', key)) === target[key],
  );
}
