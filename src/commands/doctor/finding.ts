import type { LocatedFinding } from '../../api/finding.ts';
import { REASONS, type Reason, type Severity } from '../../api/reasons.ts';
import {
  failureOf,
  formatId,
  type ListResult,
  type ObjectName,
  type ReadFailure,
} from '../../cluster/object.ts';

/** The reasons that only doctor gives, with their usual severity. docs/runbook.md explains each. */
export const DOCTOR_REASONS = {
  NotChecked: 'error',
  NotInstalled: 'error',
  Stale: 'error',
  Unhealthy: 'error',
  CrossplaneDown: 'error',
  CrossplaneSetting: 'warning',
  Unresponsive: 'warning',
  SweepNotRunning: 'error',
  CiliumSetting: 'error',
  NamespaceMissing: 'error',
  NoDefaultDeny: 'error',
  Frozen: 'error',
  NotComposed: 'error',
  NotWithdrawn: 'error',
  Altered: 'error',
  Orphaned: 'error',
  Stopped: 'warning',
  StopLost: 'error',
  Drift: 'error',
} as const satisfies Record<string, Severity>;

export type Diagnosis = LocatedFinding<Reason | keyof typeof DOCTOR_REASONS>;

function severityOf(reason: Diagnosis['reason']): Severity {
  const own: Record<string, Severity | undefined> = DOCTOR_REASONS;
  return own[reason] ?? REASONS[reason as Reason].gate;
}

export function diagnosis(
  object: ObjectName,
  reason: Diagnosis['reason'],
  message: string,
  more: Partial<Diagnosis> = {},
): Diagnosis {
  const severity = severityOf(reason);
  return { reason, severity, file: formatId(object), line: 0, path: '', message, about: [], ...more };
}

export const CLUSTER = { kind: 'Cluster', name: '' };

export function notChecked(what: string, { message, isForbidden }: ReadFailure): Diagnosis {
  const fix = isForbidden ? 'bind the ClusterRole servicegrant:doctor' : 'correct that, and run doctor again';
  return diagnosis(CLUSTER, 'NotChecked', `${what} not checked, because ${message}: ${fix}`);
}

/** Runs a check only if all that it needs was read. */
export function ifRead(
  what: string,
  results: readonly Pick<ListResult, 'failure'>[],
  check: () => Diagnosis[],
): Diagnosis[] {
  const failure = failureOf(results);
  return failure ? [notChecked(what, failure)] : check();
}
