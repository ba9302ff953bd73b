import { conditionOf, textAt, valueAt } from '../base/value.ts';
import { isTerminating } from './generated.ts';

export interface LiveState {
  readonly state: string;
  readonly message?: string;
}

/** The function's own reasons to freeze a grant, which say more than `Frozen`. */
const FREEZING_REASONS = ['CeilingUnreadable', 'SettingsUnusable'];

/** Crossplane's error, while it cannot reconcile a grant. Its other conditions are then out of date. */
export function reconcileErrorOf(grant: unknown): string | undefined {
  const synced = conditionOf(grant, 'Synced');
  if (textAt(synced, 'status') !== 'False') return undefined;
  return textAt(synced, 'message') ?? textAt(synced, 'reason') ?? 'Crossplane gave no reason';
}

/** What the cluster last said of a grant, which may rest on ceilings that are not in git. docs/runbook.md lists the states. */
export function liveState(grant: unknown): LiveState {
  if (isTerminating(grant)) return { state: 'Deleting' };
  const accepted = conditionOf(grant, 'Accepted');
  const verdict = textAt(accepted, 'reason');
  const error = reconcileErrorOf(grant);
  if (error !== undefined)
    return { state: FREEZING_REASONS.find((reason) => reason === verdict) ?? 'Frozen', message: error };

  const generation = valueAt(grant, 'metadata', 'generation');
  const isCurrent = (valueAt(accepted, 'observedGeneration') ?? generation) === generation;
  if (!isCurrent || !verdict) return { state: 'Pending' };

  const policies = conditionOf(grant, 'PoliciesValid');
  const trouble = textAt(policies, 'status') === 'True' ? undefined : textAt(policies, 'reason');
  if (trouble === undefined || trouble === 'NoPolicies')
    return { state: verdict, message: textAt(accepted, 'message') };
  const messages = [accepted, policies].flatMap((condition) => textAt(condition, 'message') ?? []);
  return { state: trouble, message: messages.join('; ') || undefined };
}
