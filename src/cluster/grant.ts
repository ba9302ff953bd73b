import { ROLES } from '../api/grant.ts';
import { parseInstant } from '../base/schema/instant.ts';
import { listAt, recordAt, textAt } from '../base/value.ts';
import type { LiveObject } from './object.ts';

/** A grant in a cluster, read without its schema so that a malformed one can be stopped and swept too. */
export interface LiveGrant extends LiveObject {
  readonly teams: readonly string[];
  /** Where Crossplane has put its objects. */
  readonly namespaces: readonly string[];
  readonly expiresAt?: number;
  readonly hasInvalidExpiry: boolean;
  /** It stays on one revision of the Composition. */
  readonly isPinned: boolean;
  /** Set while Crossplane cannot reconcile it. Its other conditions are then out of date. */
  readonly reconcileError?: string;
  /** What its status says, which may depend on ceilings that are not in git. docs/runbook.md lists the states. */
  readonly state: string;
  readonly message?: string;
  /** Why an edit may wait. */
  readonly delay?: string;
}

/** The function's own reasons to freeze a grant, which say more than `Frozen`. */
const FREEZING_REASONS = ['CeilingUnreadable', 'SettingsUnusable'];

const UNRESPONSIVE =
  'Responsive=False: after too many changes to its policies, Crossplane has stopped watching it, so an edit or a ceiling waits for its next reconcile';

export function readLiveGrant(object: LiveObject): LiveGrant {
  const spec = recordAt(object.value, 'spec');
  const expiresAt = parseInstant(textAt(spec, 'expiresAt') ?? '');
  const synced = object.conditions.Synced;
  const reconcileError =
    synced?.status === 'False' ? (synced.message ?? synced.reason ?? 'Crossplane gave no reason') : undefined;
  return {
    ...object,
    teams: ROLES.flatMap((role) => textAt(spec, role, 'team') ?? []),
    namespaces: listAt(spec, 'crossplane', 'resourceRefs').flatMap((ref) => textAt(ref, 'namespace') ?? []),
    expiresAt,
    hasInvalidExpiry: expiresAt === undefined && spec.expiresAt !== undefined,
    isPinned: textAt(spec, 'crossplane', 'compositionUpdatePolicy') === 'Manual',
    reconcileError,
    delay: object.conditions.Responsive?.status === 'False' ? UNRESPONSIVE : undefined,
    ...readState(object, reconcileError),
  };
}

function readState({ isTerminating, generation, conditions }: LiveObject, reconcileError?: string) {
  if (isTerminating) return { state: 'Deleting' };
  const { Accepted: accepted, PoliciesValid: policies } = conditions;
  if (reconcileError !== undefined) {
    const state = FREEZING_REASONS.find((reason) => reason === accepted?.reason) ?? 'Frozen';
    return { state, message: reconcileError };
  }
  if (!accepted?.reason || (accepted.observedGeneration ?? generation) !== generation)
    return { state: 'Pending' };

  const fault = policies?.status === 'True' ? undefined : policies?.reason;
  if (fault === undefined || fault === 'NoPolicies')
    return { state: accepted.reason, message: accepted.message };
  const messages = [accepted, policies].flatMap((condition) => condition?.message ?? []);
  return { state: fault, message: messages.join('; ') || undefined };
}
