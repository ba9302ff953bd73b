import type { Condition, RunFunctionRequest } from '@crossplane-org/function-sdk-typescript';
import { readEnvironment, type Environment } from '../api/environment.ts';
import { ENVIRONMENT_KEYS, sameService, type Service } from '../api/service.ts';
import type { Settings } from '../api/settings.ts';
import { recordAt, textAt, valueAt } from '../base/value.ts';
import { DIRECTION_LABEL, GRANT_LABEL, labelledNames, partyLabel } from '../grant/labels.ts';
import { hasHalf } from '../grant/parties/party.ts';
import { readParties } from '../grant/parties/read.ts';
import { POLICY_TYPE, policyName } from '../grant/policies.ts';
import { invalidityOf } from '../grant/policy-status.ts';
import { describeMissingGrant } from '../grant/rules/not-granted.ts';
import { fetchEntries } from './fetch-parties.ts';
import { Lookups } from './lookups.ts';
import { condition, describeFindings, USUAL_TTL_SECONDS, respondTo, type StepResult } from './response.ts';

export const DEPENDENCIES_GRANTED = 'DependenciesGranted';

/** Composes nothing, and a missing grant is never fatal: the environment's own resources must not wait on another team. */
export function reportDependencies(
  request: RunFunctionRequest,
  composite: unknown,
  settings: Settings,
): StepResult {
  const lookups = new Lookups(request);
  const verdict = judgeDependencies(composite, lookups, settings);
  const response = respondTo(request, lookups.areAnswered() ? USUAL_TTL_SECONDS : 0);
  response.conditions.push(verdict);
  response.requirements = lookups.requirements();
  return { response, reason: verdict.reason };
}

function judgeDependencies(composite: unknown, lookups: Lookups, settings: Settings): Condition {
  const { environment, findings } = readEnvironment(composite);
  if (!environment || findings.length > 0) {
    return condition(DEPENDENCIES_GRANTED, false, 'InvalidSpec', describeFindings(findings));
  }
  const halves = findHalves(composite, environment, lookups, settings);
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

/** The live policies that let this environment call out. */
function findHalves(
  composite: unknown,
  environment: Environment,
  lookups: Lookups,
  settings: Settings,
): unknown[] | undefined {
  if (environment.dependencies.length === 0 || environment.isCustomers) return [];
  const entries = fetchEntries(environment, 'own', lookups, settings);
  const parties = readParties(entries ?? [], [composite], settings);
  const namespace = parties.namespaceOf(environment);
  const labels = Object.fromEntries(
    ENVIRONMENT_KEYS.map((key) => [partyLabel('subject', key), environment[key]]),
  );
  // The catalog's namespace is not known until the same pass is answered.
  const selector = settings.catalog
    ? { matchLabels: { labels } }
    : { namespace, matchLabels: { labels: { [DIRECTION_LABEL]: 'egress', ...labels } } };
  const found = lookups.find('servicegrant-egress-halves', { ...POLICY_TYPE, ...selector });

  const isOwn = (policy: unknown): boolean => {
    const label = (key: string): string => textAt(policy, 'metadata', 'labels', key) ?? '';
    const subject = parties.place({ ...environment, service: label(partyLabel('subject', 'service')) });
    // Admission reserves the ingress half's name.
    if (!hasHalf(subject))
      return textAt(policy, 'metadata', 'name') === policyName(label(GRANT_LABEL), 'ingress');
    // Anyone can put these labels on a policy in another namespace.
    return label(DIRECTION_LABEL) === 'egress' && textAt(policy, 'metadata', 'namespace') === namespace;
  };
  const isLive = (policy: unknown): boolean =>
    valueAt(policy, 'metadata', 'deletionTimestamp') === undefined && invalidityOf(policy) === undefined;
  return entries && found?.filter(isOwn).filter(isLive);
}

function leadsTo(policy: unknown, target: Service): boolean {
  return labelledNames(recordAt(policy, 'metadata', 'labels'), 'target').some((name) =>
    sameService(name, target),
  );
}
