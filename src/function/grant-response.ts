import {
  Ready,
  Severity,
  type Condition,
  type RunFunctionRequest,
  type RunFunctionResponse,
} from '@crossplane-org/function-sdk-typescript';
import type { Finding } from '../api/finding.ts';
import type { GrantStatus } from '../api/grant-schema.ts';
import { formatPorts, type Grant } from '../api/grant.ts';
import { formatService } from '../api/service.ts';
import { POLICY_TYPE, toPolicies } from '../cilium/policies.ts';
import { invalidityOf } from '../cilium/status.ts';
import { printable } from '../document/text.ts';
import { recordAt, textAt } from '../document/value.ts';
import type { AcceptedGrant } from '../rules/evaluate.ts';
import { formatInstant } from '../schema/instant.ts';
import {
  condition,
  describeFindings,
  MAX_TTL_SECONDS,
  resource,
  respondTo,
  type StepResult,
} from './response.ts';

export const ACCEPTED = 'Accepted';
const POLICIES_VALID = 'PoliciesValid';
// Crossplane adds up to a tenth to a TTL.
const SHARE_OF_TIME_LEFT = 0.9;

export function accept(request: RunFunctionRequest, grant: AcceptedGrant, now: number): StepResult {
  const response = respondTo(request, ttlSeconds(grant, now));
  const halves = toPolicies(grant).map(({ key, policy }) => {
    const observed = request.observed?.resources[key]?.resource;
    return { key, policy, observed, invalidity: invalidityOf(observed) };
  });
  const resources = { ...response.desired?.resources };
  for (const { key, policy, observed, invalidity } of halves) {
    resources[key] = resource(
      policy,
      observed && invalidity === undefined ? Ready.READY_TRUE : Ready.READY_FALSE,
    );
  }
  response.desired = { composite: response.desired?.composite, resources };

  const rejections = halves.flatMap(({ policy: { metadata }, invalidity }) =>
    invalidity === undefined
      ? []
      : [`Cilium rejects ${metadata.namespace}/${metadata.name}: ${printable(invalidity)}`],
  );
  const allObserved = halves.every(({ observed }) => observed);
  response.conditions.push(condition(ACCEPTED, true, ACCEPTED), policiesValid(rejections, allObserved));
  setStatus(response, ACCEPTED, grant);
  return { response, reason: ACCEPTED };
}

/** An ordinary response with no policies: Crossplane withdraws what it leaves out. */
export function refuse(request: RunFunctionRequest, findings: readonly Finding[], grant?: Grant): StepResult {
  const reason = findings[0]?.reason ?? 'InvalidSpec';
  const accepted = condition(ACCEPTED, false, reason, describeFindings(findings));
  const response = withoutPolicies(respondTo(request), accepted, grant);
  const observed = Object.values(request.observed?.resources ?? {});
  if (observed.some((live) => textAt(live.resource, 'kind') === POLICY_TYPE.kind)) {
    const message = `Withdrawing the grant's policies: ${accepted.message ?? reason}`;
    response.results.push({ severity: Severity.SEVERITY_WARNING, reason, message });
  }
  return { response, reason };
}

/** With no TTL, so that Crossplane's response cache cannot serve it in place of the next pass. */
export function awaitLookups(request: RunFunctionRequest, grant: Grant): StepResult {
  const reason = 'LookupsPending';
  const accepted = condition(
    ACCEPTED,
    'unknown',
    reason,
    'Waiting for Crossplane to fetch ceilings and environments.',
  );
  return { response: withoutPolicies(respondTo(request, 0), accepted, grant), reason };
}

function withoutPolicies(
  response: RunFunctionResponse,
  accepted: Condition,
  grant?: Grant,
): RunFunctionResponse {
  // Crossplane never removes a condition, so each is always sent.
  response.conditions.push(accepted, condition(POLICIES_VALID, false, 'NoPolicies'));
  // A composite with no resources would otherwise read as ready.
  setStatus(response, accepted.reason, grant, Ready.READY_FALSE);
  return response;
}

function policiesValid(rejections: readonly string[], allObserved: boolean): Condition {
  if (rejections.length > 0)
    return condition(POLICIES_VALID, false, 'RejectedByCilium', rejections.join('; '));
  if (allObserved) return condition(POLICIES_VALID, true, 'Applied');
  return condition(POLICIES_VALID, 'unknown', 'Creating', 'Waiting for both policies to exist.');
}

function ttlSeconds({ expiresAt = Infinity }: Grant, now: number): number {
  const seconds = Math.floor(((expiresAt - now) / 1000) * SHARE_OF_TIME_LEFT);
  return Math.max(1, Math.min(MAX_TTL_SECONDS, seconds));
}

function setStatus(response: RunFunctionResponse, reason: string, grant?: Grant, ready?: Ready): void {
  const status: GrantStatus = { reason };
  if (grant) {
    status.subject = formatService(grant.subject);
    status.target = formatService(grant.target);
    status.ports = formatPorts(grant);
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
