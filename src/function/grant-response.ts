import {
  Ready,
  Severity,
  type Condition,
  type RunFunctionRequest,
  type RunFunctionResponse,
} from '@crossplane-org/function-sdk-typescript';
import type { Finding } from '../api/finding.ts';
import type { GrantStatus } from '../api/grant-schema.ts';
import { formatPorts, hasNetwork, type Grant } from '../api/grant.ts';
import { REFERENCE_KIND } from '../api/references.ts';
import { formatService } from '../api/service.ts';
import type { Settings } from '../api/settings.ts';
import { formatInstant } from '../base/schema/instant.ts';
import { conditionOf, recordAt, textAt, valueAt } from '../base/value.ts';
import type { AcceptedGrant } from '../grant/evaluate.ts';
import type { Facts } from '../grant/facts.ts';
import { findFault, type Fault } from '../grant/faults.ts';
import { GRANT_LABEL } from '../grant/labels.ts';
import { NAME_PREFIX, POLICY_TYPE, policyName } from '../grant/policies.ts';
import { toResources, type ComposedObject } from '../grant/resources.ts';
import { emptiedPolicies } from './emptied.ts';
import type { Lookups } from './lookups.ts';
import { nothingComposed, POLICIES_VALID, policiesValid, WITHDRAWING } from './readiness.ts';
import {
  condition,
  describeFindings,
  resource,
  respondTo,
  USUAL_TTL_SECONDS,
  type StepResult,
} from './response.ts';

export const ACCEPTED = 'Accepted';
// Crossplane adds up to a tenth to a TTL.
const SHARE_OF_TIME_LEFT = 0.9;

export function accept(
  request: RunFunctionRequest,
  grant: AcceptedGrant,
  { settings, now }: Facts,
  lookups: Lookups,
): StepResult {
  const response = respondTo(request, ttlSeconds(request, settings, (grant.expiresAt ?? Infinity) - now));
  const composite = request.observed?.composite?.resource;
  const resources = { ...response.desired?.resources };
  const faults: Fault[] = [];
  for (const { key, object } of toResources(grant, settings)) {
    const live = request.observed?.resources[key]?.resource;
    if (!live && object.kind === REFERENCE_KIND && !canCompose(object, composite, lookups)) {
      const message = `the cluster does not serve ${object.kind} in ${object.apiVersion}: install its CRD, or remove references`;
      faults.push({ reason: 'KindNotServed', message });
      continue;
    }
    const fault = findFault(object, live, composite);
    if (fault) faults.push(fault);
    resources[key] = resource({ ...object }, fault ? Ready.READY_FALSE : Ready.READY_TRUE);
  }
  response.desired = { composite: response.desired?.composite, resources };
  response.conditions.push(condition(ACCEPTED, true, ACCEPTED), policiesValid(faults, isStored(composite)));
  const isLeftOut = faults.some(({ reason }) => reason === 'KindNotServed');
  setStatus(response, ACCEPTED, grant, isLeftOut ? Ready.READY_FALSE : undefined);
  emptyFirst(request, response);
  return { response, reason: ACCEPTED };
}

/**
 * Once a grant refers to an object of a kind that is not served, Crossplane fails every reconcile, which
 * would freeze its policies. A preview has no cluster to ask, and its grant was never stored.
 */
function canCompose({ apiVersion, kind }: ComposedObject, composite: unknown, lookups: Lookups): boolean {
  return !isStored(composite) || lookups.mayBeServed('servicegrant-reference-kind', { apiVersion, kind });
}

function isStored(composite: unknown): boolean {
  return valueAt(composite, 'metadata', 'managedFields') !== undefined;
}

/** An ordinary response with no policies: Crossplane withdraws what it leaves out. */
export function refuse(
  request: RunFunctionRequest,
  findings: readonly Finding[],
  lookups: Lookups,
  settings: Settings,
  grant?: Grant,
): StepResult {
  const reason = findings[0]?.reason ?? 'InvalidSpec';
  const accepted = condition(ACCEPTED, false, reason, describeFindings(findings));
  const observed = composedIn(request);
  const remaining =
    observed.length > 0 ? observed : findLeftovers(request.observed?.composite?.resource, lookups, settings);
  const response = withoutPolicies(
    respondTo(request, ttlSeconds(request, settings)),
    accepted,
    grant,
    remaining,
  );
  if (observed.length > 0) {
    const message = `Withdrawing the grant's policies: ${accepted.message ?? reason}`;
    response.results.push({ severity: Severity.SEVERITY_WARNING, reason, message });
  }
  emptyFirst(request, response);
  return { response, reason };
}

function emptyFirst(request: RunFunctionRequest, response: RunFunctionResponse): void {
  const { desired, meta } = response;
  const emptied = emptiedPolicies(request, Object.keys(desired?.resources ?? {}));
  if (!desired || !meta || Object.keys(emptied).length === 0) return;
  desired.resources = { ...desired.resources, ...emptied };
  meta.ttl = { seconds: 1, nanos: 0 };
}

/** The grant's live objects, as far as Crossplane knows of them. */
export function composedIn(request: RunFunctionRequest): unknown[] {
  return Object.values(request.observed?.resources ?? {})
    .map((live) => live.resource)
    .filter((live) => [POLICY_TYPE.kind, REFERENCE_KIND].includes(textAt(live, 'kind') ?? ''));
}

/** Crossplane forgets an object as soon as it has asked for its deletion, and a finalizer can keep it in force. */
function findLeftovers(composite: unknown, lookups: Lookups, { references }: Settings): unknown[] {
  const last = conditionOf(composite, POLICIES_VALID);
  if (textAt(last, 'reason') !== WITHDRAWING) return [];
  // Only a kind that the grant has had is sure to be served.
  const hadReference = references && textAt(last, 'message')?.includes(REFERENCE_KIND);
  const types = [
    POLICY_TYPE,
    ...(hadReference ? [{ apiVersion: references.apiVersion, kind: REFERENCE_KIND }] : []),
  ];
  const name = textAt(composite, 'metadata', 'name') ?? '';
  const matchLabels = { labels: { [GRANT_LABEL]: name } };
  const ownNames = [policyName(name, 'egress'), policyName(name, 'ingress'), NAME_PREFIX + name];
  return types
    .flatMap((type) => lookups.find(`servicegrant-leftover-${type.kind}`, { ...type, matchLabels }) ?? [])
    .filter((object) => ownNames.includes(textAt(object, 'metadata', 'name') ?? ''));
}

/** With no TTL, so that Crossplane's response cache cannot serve it in place of the next pass. */
export function awaitLookups(request: RunFunctionRequest, grant: Grant): StepResult {
  const reason = 'LookupsPending';
  const accepted = condition(
    ACCEPTED,
    'unknown',
    reason,
    'Waiting for Crossplane to fetch the ceilings and parties.',
  );
  return { response: withoutPolicies(respondTo(request, 0), accepted, grant), reason };
}

function withoutPolicies(
  response: RunFunctionResponse,
  accepted: Condition,
  grant?: Grant,
  remaining: readonly unknown[] = [],
): RunFunctionResponse {
  // Crossplane never removes a condition, so each is always sent.
  response.conditions.push(accepted, nothingComposed(remaining));
  // A composite with no resources would otherwise read as ready.
  setStatus(response, accepted.reason, grant, Ready.READY_FALSE);
  return response;
}

function ttlSeconds(
  request: RunFunctionRequest,
  { reconcileSeconds }: Settings,
  millisecondsLeft = Infinity,
): number {
  const safe = (millisecondsLeft / 1000) * SHARE_OF_TIME_LEFT;
  // While its circuit breaker is open, Crossplane drops the events that would start a reconcile.
  const isDeaf =
    textAt(conditionOf(request.observed?.composite?.resource, 'Responsive'), 'status') === 'False';
  // Crossplane's response cache can double a TTL.
  const longest = Math.max(USUAL_TTL_SECONDS, isDeaf ? 0 : safe / 2);
  return Math.max(1, Math.floor(Math.min(reconcileSeconds, longest, safe)));
}

function setStatus(response: RunFunctionResponse, reason: string, grant?: Grant, ready?: Ready): void {
  const status: GrantStatus = { reason };
  if (grant) {
    status.subject = formatService(grant.subject);
    status.target = formatService(grant.target);
    if (hasNetwork(grant)) status.ports = formatPorts(grant);
    if (grant.expiresAt !== undefined) status.expiresAt = formatInstant(grant.expiresAt);
  }
  const earlier = response.desired?.composite ?? resource({});
  const composite = {
    ...earlier,
    resource: { ...earlier.resource, status: { ...recordAt(earlier.resource, 'status'), ...status } },
    ready: ready ?? earlier.ready,
  };
  response.desired = { composite, resources: response.desired?.resources ?? {} };
}
