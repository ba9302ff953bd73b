import type { LocatedFinding } from '../../api/finding.ts';
import { REASONS, type Reason, type Severity } from '../../api/reasons.ts';
import { formatId } from '../../cluster/generated.ts';
import { failureOf, type ListResult } from '../../cluster/reading.ts';

/** The reasons that only doctor gives, with their usual severity. docs/doctor.md explains each. */
export const DOCTOR_REASONS = {
  NotChecked: 'error',
  NotInstalled: 'error',
  Stale: 'error',
  Unhealthy: 'error',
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
  Drift: 'error',
} as const satisfies Record<string, Severity>;

type DoctorReason = keyof typeof DOCTOR_REASONS;

export type Diagnosis = LocatedFinding<Reason | DoctorReason>;

const SEVERITIES = {
  ...(Object.fromEntries(Object.entries(REASONS).map(([reason, { gate }]) => [reason, gate])) as Record<
    Reason,
    Severity
  >),
  ...DOCTOR_REASONS,
};

export function diagnosis(
  object: unknown,
  reason: Diagnosis['reason'],
  message: string,
  more: Partial<Diagnosis> = {},
): Diagnosis {
  return {
    reason,
    severity: SEVERITIES[reason],
    file: formatId(object),
    line: 0,
    path: '',
    message,
    about: [],
    ...more,
  };
}

export const CLUSTER = { kind: 'Cluster' };

export function notChecked(what: string, failure: string): Diagnosis {
  const fix = failure.includes('(HTTP 403)')
    ? 'bind the ClusterRole servicegrant:doctor'
    : 'correct that, and run doctor again';
  return diagnosis(CLUSTER, 'NotChecked', `${what} not checked, because ${failure}: ${fix}`);
}

/** Runs a check only if all that it rests on was read. */
export function ifRead(
  what: string,
  readings: readonly Pick<ListResult, 'failure'>[],
  check: () => Diagnosis[],
): Diagnosis[] {
  const failure = failureOf(readings);
  return failure === undefined ? check() : [notChecked(what, failure)];
}
