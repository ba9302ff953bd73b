import {
  Ready,
  Severity,
  Status,
  to,
  type Condition,
  type Resource,
  type RunFunctionRequest,
  type RunFunctionResponse,
} from '@crossplane-org/function-sdk-typescript';
import { describeFinding, type Finding } from '../api/finding.ts';
import { truncate } from '../base/text.ts';

export const USUAL_TTL_SECONDS = 60;
const MAX_MESSAGE_LENGTH = 2000;

export interface StepResult {
  readonly response: RunFunctionResponse;
  /** For the log and the metrics. */
  readonly reason: string;
}

/** Echoes the tag, and passes through the context and other steps' desired state. */
export function respondTo(request: RunFunctionRequest, ttlSeconds = USUAL_TTL_SECONDS): RunFunctionResponse {
  return to(request, { seconds: ttlSeconds, nanos: 0 });
}

export function resource(object: Record<string, unknown>, ready: Ready = Ready.READY_UNSPECIFIED): Resource {
  return { resource: object, connectionDetails: {}, ready };
}

export function condition(
  type: string,
  holds: boolean | 'unknown',
  reason: string,
  message?: string,
): Condition {
  const known = holds ? Status.STATUS_CONDITION_TRUE : Status.STATUS_CONDITION_FALSE;
  return {
    type,
    status: holds === 'unknown' ? Status.STATUS_CONDITION_UNKNOWN : known,
    reason,
    message: message && truncate(message, MAX_MESSAGE_LENGTH),
  };
}

export function describeFindings(findings: readonly Finding[]): string {
  return findings.map(describeFinding).join('; ');
}

/** Crossplane leaves existing policies in place after this, so it is for the platform's mistakes alone. */
export function freeze(
  request: RunFunctionRequest,
  conditionType: string,
  reason: string,
  message: string,
): StepResult {
  const response = respondTo(request);
  response.conditions.push(condition(conditionType, 'unknown', reason, message));
  response.results.push({
    severity: Severity.SEVERITY_FATAL,
    reason,
    message: truncate(message, MAX_MESSAGE_LENGTH),
  });
  return { response, reason };
}
